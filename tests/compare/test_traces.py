import json

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from compare import read_trace
from compare.inputs.claims import read_claim
from compare.inputs.traces import as_trace

W = np.arange(60.0).reshape(2, 10, 3)


def test_real_cmdstan_files(shared):
    trace = read_trace(sorted((shared / "cmdstan").glob("*.csv")), var="beta")
    assert trace.w.shape == (4, 100, 2)
    assert_allclose(trace.w[0, 0], [1.4566622706449768, -0.4342590644812877])


def test_cmdstan_warmup_is_left_out_and_divergences_count(tmp_path):
    (tmp_path / "a.csv").write_text(
        "# save_warmup = 1\nlp__,divergent__,w.1,w.2,beta\n0,1,9,9,9\n"
        "# Adaptation terminated\n# Step size = 1\n0,0,1,2,5\n0,1,3,4,6\n# Elapsed Time\n"
    )
    trace = read_trace([tmp_path / "a.csv"], 2)
    assert (trace.w.tolist(), trace.beta.tolist()) == ([[[1, 2], [3, 4]]], [[5, 6]])
    assert trace.divergences == 1


def test_npy_whole_or_a_file_for_each_chain(tmp_path):
    for name, values in (("all", W), ("0", W[0]), ("1", W[1])):
        np.save(tmp_path / name, values)
    assert_array_equal(read_trace([tmp_path / "all.npy"], 3).w, W)
    assert_array_equal(read_trace([tmp_path / "0.npy", tmp_path / "1.npy"], 3).w, W)


def test_netcdf_axes_go_by_name(tmp_path):
    posterior = xr.Dataset({"theta": (("k", "draw", "chain"), W.T)})
    posterior.to_netcdf(tmp_path / "a.nc", group="posterior", engine="h5netcdf")
    assert_array_equal(read_trace([tmp_path / "a.nc"], 3).w, W)
    with pytest.raises(ValueError, match=r"no variable 'v'.*theta"):
        read_trace([tmp_path / "a.nc"], 3, "v")


@pytest.mark.parametrize("values", [W[0], W[..., :2], np.ones((1000, 4, 3))])
def test_wrong_axes_say_what_was_expected(values):
    with pytest.raises(ValueError, match=r"expected a trace of shape \(chain, draw, 3\)"):
        as_trace(values, 3)


def test_no_pickle_is_loaded(tmp_path):
    np.save(tmp_path / "a.npy", W.astype(object))
    np.savez(tmp_path / "a.npz", m_N=np.array([1], dtype=object), S_N=[[1]])
    with pytest.raises(ValueError, match="cannot be read as npy"):
        read_trace([tmp_path / "a.npy"])
    with pytest.raises(ValueError, match="cannot be read as npz"):
        read_claim(tmp_path / "a.npz", 1)


def test_claims(tmp_path):
    claim = {"m_N": [[1], [2]], "S_N": [[2, 0], [0, 3]]}
    np.savez(tmp_path / "a.npz", **claim)
    (tmp_path / "a.json").write_text("\ufeff" + json.dumps(claim), encoding="utf-8")
    for name in ("a.npz", "a.json"):
        m_N, S_N = read_claim(tmp_path / name, 2).values()
        assert (m_N.tolist(), S_N.tolist()) == ([1, 2], claim["S_N"])
    (tmp_path / "a.json").write_text('{"mean": [1]}')
    with pytest.raises(ValueError, match="'m_N' and 'S_N'"):
        read_claim(tmp_path / "a.json", 2)


S = 1 + W[..., 0]


@pytest.mark.parametrize(
    ("arrays", "options", "beta", "unread"),
    [
        ({"sigma": S, "beta": W[..., 1:], "alpha": W[..., 0]}, {}, S**-2, ()),
        ({"w": W, "sigma2": S, "mu": W[..., :2]}, {}, 1 / S, ("mu",)),
        ({"w": W, "beta": S}, {}, S, ()),
        ({"w": W, "beta": S**-2, "sigma": S}, {}, S**-2, ("beta",)),
        ({"w": W, "tau": S}, {}, None, ("tau",)),
        ({"w": W, "tau": S}, {"noise": ("tau", "precision")}, S, ()),
        ({"beta": W[..., 2], "b": W[..., :2]}, {"var": ["b", "beta"]}, None, ()),
        ({f"w[{j + 1}]": W[..., j] for j in (2, 0, 1)}, {}, None, ()),
    ],
)
def test_names_decide(arrays, options, beta, unread):
    trace = as_trace(arrays, 3, **options)
    assert_array_equal(trace.w, W)
    assert trace.unread == unread
    assert trace.beta is None if beta is None else np.allclose(trace.beta, beta)


@pytest.mark.parametrize(
    ("arrays", "options", "cause"),
    [
        ({"p": W[..., 0], "q": W[..., 1:]}, {}, r"--var.*p \(1\), q \(2\)"),
        ({"w": W, "beta": S, "sigma": S}, {}, "sigma or beta.*--noise"),
        ({"w": W, "beta": S, "alpha": S}, {}, "may be a slope"),
        ({"w": W, "beta": -S}, {}, "may be a slope"),
        ({"w": W, "s": S}, {"noise": ("s", "scale")}, "sd, variance, precision"),
        ({"w": W, "s": S}, {"noise": ("s", "sd"), "noisy": False}, "no unknown noise"),
        ({"w": W, "sigma": S[:1]}, {}, "same \\(chain, draw\\)"),
    ],
)
def test_a_doubt_is_a_question(arrays, options, cause):
    with pytest.raises(ValueError, match=cause):
        as_trace(arrays, 3, **options)


def test_cmdstan_files_joined_by_cat_keep_their_chains(tmp_path):
    chain = "# method = sample\nlp__,m.1.1,m.2.1,m.1.2,m.2.2\n# Adaptation terminated\n0,{},3,2,4\n"
    (tmp_path / "all.csv").write_text(chain.format(1) + chain.format(9))
    assert read_trace([tmp_path / "all.csv"]).w.tolist() == [[[1, 2, 3, 4]], [[9, 2, 3, 4]]]


@pytest.mark.parametrize(
    "top",
    ["# method = optimize\nlp__,w.1", "# method = variational\nlp__,w.1", "lp_approx__,w.1"],
)
def test_cmdstans_other_methods_are_no_chains(tmp_path, top):
    (tmp_path / "a.csv").write_text(f"{top}\n0,1\n0,2\n")
    with pytest.raises(ValueError, match="not a Markov chain"):
        read_trace([tmp_path / "a.csv"])


def test_a_spoiled_row_is_not_taken_for_a_comment(tmp_path):
    (tmp_path / "a.csv").write_text("lp__,w.1\n0,1\n#N/A,2\n0,3\n")
    with pytest.raises(ValueError, match="#N/A"):
        read_trace([tmp_path / "a.csv"])
