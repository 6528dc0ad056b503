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
