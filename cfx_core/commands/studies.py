"""`cfx studies`: print the links of the studies that this computer holds."""

from argparse import Namespace, _SubParsersAction

from cfx_core.commands.dashboard import LOOPBACK, USUAL_PORT


def register(commands: _SubParsersAction) -> None:
    """Add `cfx studies` and its options to `commands`."""
    parser = commands.add_parser("studies", help="recover the links of every stored study")
    parser.add_argument(
        "--site",
        default=f"http://{LOOPBACK}:{USUAL_PORT}",
        help="the dashboard's address, which starts each link (default: %(default)s)",
    )
    parser.add_argument("--raters", action="store_true", help="also each rater's personal link")
    parser.set_defaults(run=run)


def run(options: Namespace) -> int:
    """Run the command with the parsed `options`, and return its exit code."""
    from cfx_core.study.links import both_links, personal_link
    from cfx_core.study.store import open_store

    store, site = open_store(), options.site.rstrip("/")
    studies = store.all_studies()
    for study in studies:
        print(both_links(site, study), end="")
        for rater in store.raters(study.results_key) if options.raters else []:
            state = ", set aside" if rater.is_set_aside else ""
            print(f"  {rater.label}{state}: {personal_link(site, rater.key)}")
        print()
    if not studies:
        print("No studies are stored. Make one on the dashboard's Studies page.")
    return 0
