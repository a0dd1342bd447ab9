"""`make lint` keeps imports pointing down the layers. This keeps rings out within them too."""

import graphlib

import grimp


def test_no_modules_import_each_other_directly_or_in_a_ring():
    graph = grimp.build_graph("backcheck", cache_dir=None)  # sees imports inside functions too
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(graphlib.TopologicalSorter(imports).static_order())  # a CycleError names the ring
    assert order.index("backcheck.errors") < order.index("backcheck.cli.app")
