"""Evaluate pieces of a model's PyTensor graph with NumPy, so that nothing waits for a compiler."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pymc.logprob.utils import CheckParameterValue
from pytensor.compile.mode import Mode
from pytensor.graph.replace import vectorize_graph
from pytensor.graph.traversal import explicit_graph_inputs, graph_inputs, toposort, walk
from pytensor.scalar import Second
from pytensor.tensor.basic import Alloc
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.shape import Shape, Shape_i
from pytensor.tensor.sharedvar import TensorSharedVariable

from analytic.validation import Array

Graph = Any  # a PyTensor variable
Evaluate = Callable[..., list[Array]]

ANYWHERE = 0.7  # an arbitrary value that suits a weight, an sd and the log of an sd


def is_elementwise(graph: Graph, kind: type) -> bool:
    """Is `graph` the result of this kind of scalar operation, applied to each element?"""
    if graph.owner is None or not isinstance(graph.owner.op, Elemwise):
        return False
    return isinstance(graph.owner.op.scalar_op, kind)


def sources(graphs: Iterable[Graph]) -> set[Graph]:
    """Everything whose values enter `graphs`. Lending a shape, as in `ones_like`, is no entry."""

    def inputs(graph: Graph) -> Sequence[Graph]:
        if graph.owner is None or isinstance(graph.owner.op, Shape | Shape_i):
            return []
        if is_elementwise(graph, Second):
            return graph.owner.inputs[1:]
        return graph.owner.inputs

    return set(walk(graphs, inputs))


def static_size(graph: Graph) -> float:
    """The number of floats in `graph`; infinity if its type does not say, or it holds others."""
    is_floats = isinstance(graph.type, pt.TensorType) and graph.dtype.startswith("float")
    return math.prod(graph.type.shape) if is_floats and None not in graph.type.shape else math.inf


def join(parts: Sequence[Graph]) -> Graph:
    """One vector of all the numbers in `parts`, of which there may be none."""
    if not parts:
        return pt.constant(np.zeros(0))
    return pt.concatenate([part.ravel() for part in parts])


def rebuild(graphs: Sequence[Graph], replacements: dict[Graph, Graph]) -> list[Graph]:
    """Copies of `graphs` with `replacements` made, fit to be evaluated anywhere.

    `pm.Data` is frozen at its present value. A parameter out of range gives a log density of
    minus infinity. All arithmetic is in double precision: PyTensor stores 9.0 as a float32, and
    would give its square root only 7 digits.
    """
    new = dict(replacements)
    for graph in graph_inputs(graphs, blockers=replacements):
        if isinstance(graph, TensorSharedVariable) and graph not in new:
            new[graph] = pt.constant(graph.get_value())
    for node in toposort(graphs, blockers=replacements):
        inputs = [new.get(graph, graph) for graph in node.inputs]
        new.update(zip(node.outputs, _remake(node, inputs), strict=True))
    return [new.get(graph, graph) for graph in graphs]


def _remake(node: Any, inputs: list[Graph]) -> Sequence[Graph]:
    if isinstance(node.op, CheckParameterValue):
        value, *conditions = inputs
        for condition in conditions:
            value = pt.switch(condition, value, -np.inf)
        return [value]
    if isinstance(node.op, Elemwise) and node.outputs[0].dtype in ("float16", "float32"):
        inputs = [pt.cast(graph, "float64") for graph in inputs]
    elif not isinstance(node.op, Elemwise | DimShuffle | Alloc):
        # Other operations may have been made for one precision.
        for i, old in enumerate(node.inputs):
            if isinstance(old.type, pt.TensorType):
                inputs[i] = pt.cast(inputs[i], old.dtype)
    if all(graph is old for graph, old in zip(inputs, node.inputs, strict=True)):
        return node.outputs
    return node.op.make_node(*inputs).outputs


def function(
    inputs: Sequence[Graph], outputs: Sequence[Graph], optimizer: str | None = None
) -> Evaluate:
    """`outputs` as a function of `inputs`. Overflow is silent, and left to the caller."""
    mode = Mode(linker="py", optimizer=optimizer)
    with pytensor.config.change_flags(cxx=""):
        compiled = pytensor.function(inputs, outputs, mode=mode, on_unused_input="ignore")

    def evaluate(*values: Array) -> list[Array]:
        with np.errstate(all="ignore"), pytensor.config.change_flags(cxx=""):
            return list(compiled(*values))

    return evaluate


def shape_of(graph: Graph) -> tuple[int, ...]:
    """The shape of a rebuilt graph, which its type does not always know."""
    if None not in graph.type.shape:
        return tuple(graph.type.shape)
    inputs = list(explicit_graph_inputs(graph))
    values = [np.full(vector.type.shape, ANYWHERE) for vector in inputs]
    return tuple(map(int, function(inputs, [graph.shape])(*values)[0]))


def batched(
    vectors: Sequence[Graph], outputs: Sequence[Graph], fixed: Sequence[Graph] = ()
) -> Evaluate:
    """`outputs` as a function of n values of each of `vectors`, given as the rows of arrays.

    One value of each of `fixed` follows those. Each result has a leading axis of length n.
    """
    stacks = [pt.dmatrix(shape=(None, *vector.type.shape)) for vector in vectors]
    replacements = dict(zip(vectors, stacks, strict=True))
    evaluate = function([*stacks, *fixed], vectorize_graph(list(outputs), replacements))

    def evaluate_rows(*values: Array) -> list[Array]:
        results = []
        for output, result in zip(outputs, evaluate(*values), strict=True):
            own_shape = result.shape[result.ndim - output.ndim :]
            results.append(np.broadcast_to(result, (len(values[0]), *own_shape)))
        return results

    return evaluate_rows
