"""`cfx graph`: explain nodes, compare the methods, or train and save a model. It prints CSV."""

from argparse import Namespace, _SubParsersAction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cfx_core.commands.progress import note, show_progress
from cfx_core.errors import InputError, require_choice
from cfx_core.status import TIMED_OUT
from cfx_core.whole_files import require_writable_folder, write_together

if TYPE_CHECKING:
    import pandas as pd

    from cfx_core.graph.explainer import GraphExplainer
    from cfx_core.graph.training import Trained

# The registry loads torch, which `cfx --help` must not wait for. So the help names these itself.
_METHOD_NAMES = "exact, cf-gnn, random, keep-1hop, remove-1hop or gnnexplainer"
_METHOD_SETTINGS = {
    "beta": (float, "cf-gnn"),
    "lr": (float, "cf-gnn"),
    "momentum": (float, "cf-gnn"),
    "steps": (int, "cf-gnn"),
    "top_edges": (int, "gnnexplainer"),
}
_SHARED_SETTINGS = ("target", "protected", "alternatives", "time_limit", "seed")


def register(commands: _SubParsersAction) -> None:
    summary = "find the fewest edges to change so that a node gets another class"
    parser = commands.add_parser("graph", help=summary, description=f"{summary.capitalize()}.")
    parser.set_defaults(run=run)
    parser.add_argument(
        "graphs",
        nargs="+",
        metavar="FOLDER",
        help="a folder with edges.csv, nodes.csv and perhaps weights.npz, or a zip of it; a "
        ".graphml, .gexf or .gml file; or an example: tree-cycles, tree-grid, ba-shapes or karate",
    )
    add = parser.add_argument_group("what to do").add_argument
    add("--node", action="append", help="a node to explain; can be repeated")
    add("--table", action="store_true", help="score the methods on the test nodes, as in the paper")
    add("--save", type=Path, metavar="FOLDER", help="write the graph and its model there")

    add = parser.add_argument_group("the question").add_argument
    add("--method", action="append", help=f"{_METHOD_NAMES} (default: exact); can be repeated")
    add("--target", metavar="CLASS", help="the class to reach (default: any other)")
    add("--allow-additions", action="store_true", help="add edges as well as remove them")
    add("--protect", action="append", nargs=2, metavar="NODE", help="leave this pair as it is")
    add("--alternatives", type=int, metavar="N", help="list up to N equally small answers")
    add("--time-limit", type=float, metavar="SECONDS", help="for each node (default: 2)")
    add("--seed", type=int, default=0, help="for generating, training and the methods (default: 0)")
    for name, (kind, method) in _METHOD_SETTINGS.items():
        add(_flag(name), type=kind, help=f"a setting of {method}")

    add = parser.add_argument_group("the graph and its model").add_argument
    add("--label", metavar="COLUMN", help="the nodes' class column (default: label or class)")
    add(
        "--weights", type=Path, metavar="FILE", help="a GCN (default: the folder's, else a new one)"
    )
    add("--train", action="store_true", help="train a new GCN; an example is also made anew")
    add("--base-nodes", type=int, metavar="N", help="make a synthetic example with this base")
    add("--motifs", type=int, metavar="N", help="make a synthetic example with this many motifs")


def run(options: Namespace) -> int:
    if not (options.node or options.table or options.save):
        raise InputError("Say what to do: --node N, --table or --save FOLDER.")
    if len(options.graphs) > 1 and (options.save or not options.table):
        raise InputError("Only --table takes several graphs.")
    if options.save and options.save.is_dir() and any(options.save.iterdir()):
        raise InputError(f"'{options.save}' is not empty. Save to a new folder.")
    if options.seed < 0:
        raise InputError(f"The seed must be 0 or more, not {options.seed}.")
    if options.save:
        require_writable_folder(options.save)

    import pandas as pd
    import torch

    from cfx_core.export import to_csv
    from cfx_core.graph.explainer import GraphExplainer
    from cfx_core.graph.methods import EXACT, METHODS

    torch.set_num_threads(1)  # quicker on small graphs, and training then repeats exactly
    methods = options.method or (list(METHODS) if options.table else [EXACT.name])
    for method in methods:
        require_choice("method", method, METHODS)
    settings = _settings(options, methods)
    tables = []
    for source in options.graphs:
        trained = _graph_and_model(source, options)
        explainer = GraphExplainer(*trained)
        _describe(source, explainer)
        if options.save:
            options.save.mkdir(parents=True, exist_ok=True)
            _save(trained, options.save)
        if options.table:
            tables.append(_table(source, explainer, options.node, settings))
        else:
            tables += [
                _answers(explainer, node, method, settings[method])
                for node in options.node or []
                for method in methods
            ]
    if tables:
        print(to_csv(pd.concat(tables)), end="")
    return 0


def _settings(options: Namespace, methods: list[str]) -> dict[str, dict[str, Any]]:
    """For each method, the options of `explain` that the user gave."""
    from cfx_core.graph.methods import METHODS

    given = {name: value for name, value in vars(options).items() if value is not None}
    given["protected"] = options.protect or ()
    chosen = [METHODS[name] for name in methods]
    for name, (_, owner) in _METHOD_SETTINGS.items():
        if name in given and not any(name in method.settings for method in chosen):
            raise InputError(f"{_flag(name)} is a setting of --method {owner}.")
    can_add_edges = any(method.adds_edges for method in chosen)
    settings = {}
    for method in chosen:
        names = [*_SHARED_SETTINGS, *method.settings]
        # Beside a method that adds edges, the others go on removing. Alone, they refuse to add.
        if method.adds_edges or not can_add_edges:
            names.append("allow_additions")
        settings[method.name] = {name: given[name] for name in names if name in given}
    return settings


def _flag(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


def _graph_and_model(source: str, options: Namespace) -> "Trained":
    from cfx_core.graph.examples import EXAMPLES, fresh_example, load_example
    from cfx_core.graph.generators import RECIPES
    from cfx_core.graph.io import load_gcn, load_graph, load_saved_gcn, match_graph
    from cfx_core.graph.training import Trained, train_gcn
    from cfx_core.tables.spelling import name_key

    is_example = source in EXAMPLES and not Path(source).exists()
    sizes = {"base_nodes": options.base_nodes, "motifs": options.motifs}
    is_resized = any(size is not None for size in sizes.values())
    if is_resized and not (is_example and source in RECIPES):
        raise InputError(f"--base-nodes and --motifs are for {', '.join(RECIPES)}.")
    if is_example and options.label:
        raise InputError(f"--label is for your own files. '{source}' has its classes already.")
    model = None
    if not is_example:
        graph = load_graph(source, label=options.label)
        if not (options.train or options.weights):
            model = load_saved_gcn(source)
    elif options.train or is_resized:
        graph = fresh_example(source, seed=options.seed, **sizes)
    else:
        model, graph = load_example(source)
    if options.weights:
        model = load_gcn(options.weights)
    if model is None:
        note(f"{source}: training a GCN. --save FOLDER keeps it.")
        return train_gcn(graph, seed=options.seed)
    graph = match_graph(model, graph)
    if options.label and name_key(label := graph.node_columns.label) != name_key(options.label):
        raise InputError(f"The saved model predicts '{label}'. Add --train for '{options.label}'.")
    if options.weights or not is_example:
        note(f"{source}: using the saved model {options.weights or 'weights.npz'}.")
    return Trained(model, graph)


def _describe(source: str, explainer: "GraphExplainer") -> None:
    from cfx_core.graph.training import accuracy

    graph = explainer.graph
    facts = [f"{graph.num_nodes:,} nodes", f"{graph.num_edges // 2:,} edges"]
    if graph.get("synthetic", False):
        facts.insert(0, "synthetic data")
    if tested := accuracy(explainer.logits, graph):
        facts.append(f"{tested[0]:.1%} of {tested[1]:,} test nodes predicted right")
    elif tested := accuracy(explainer.logits, graph, None):
        facts.append(f"{tested[0]:.1%} of {tested[1]:,} labelled nodes predicted right")
    note("\n".join([f"{source}: {', '.join(facts)}.", *explainer.notes]))


def _save(trained: "Trained", folder: Path) -> None:
    from cfx_core.graph.io import folder_files

    files = folder_files(trained.graph, trained.model)
    write_together({folder / name: content for name, content in files.items()})


def _answers(
    explainer: "GraphExplainer", node: str, method: str, settings: dict[str, Any]
) -> "pd.DataFrame":
    result = explainer.explain(node, method=method, **settings)
    if result.timed_out:
        note(f"Node {node}, {method}: {TIMED_OUT}")
    return result.to_frame()


def _table(
    source: str,
    explainer: "GraphExplainer",
    nodes: list[str] | None,
    given: dict[str, dict[str, Any]],
) -> "pd.DataFrame":
    from cfx_core.graph.metrics import PAPER_SETTINGS, held_out_nodes, run_methods, summarise

    name = Path(source).name
    paper = PAPER_SETTINGS.get(name.replace("_", "-"), {})
    settings = {method: {**paper.get(method, {}), **given[method]} for method in given}
    chosen = nodes or held_out_nodes(explainer)
    runs = run_methods(explainer, chosen, given, settings=settings, progress=show_progress)
    if late := runs.timed_out.sum():
        note(f"{source}: the time limit ended {late:,} of the searches, so the figures may vary.")
    table = summarise(runs).round(4)
    table.insert(0, "graph", name)
    return table
