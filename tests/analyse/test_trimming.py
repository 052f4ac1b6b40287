from reportgen.analyse.trimming import trimmed
from reportgen.core.model import Graph, Node


def test_roles_stay_only_where_they_tell_something_about_inference():
    nodes = [
        Node("conv", "Conv2D", [0, 1], [2], ["input", "filter"]),
        Node("same", "Identity", [2], [3], ["input"]),
        Node("set", "Assign", [1, 3], [4], ["ref", "value"], part="initializers"),
    ]
    assert [node.roles for node in trimmed(Graph("main", nodes, [], [], [])).nodes] == [["input", "filter"], [], []]
    assert [node.roles for node in trimmed(Graph("unused", nodes, [], [], [], used=False)).nodes] == [[], [], []]
    assert nodes[2].roles == ["ref", "value"]
