"""`lint-imports` holds the layers. This holds the modules within them."""

from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count, and those for the type checker do not. A CycleError names the circle."""
    graph = grimp.build_graph("enumix", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("enumix.mixture.part") < order.index("enumix.families.model")
