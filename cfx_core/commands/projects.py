"""`cfx projects`: list, export and delete the work that visitors have stored here."""

from argparse import Namespace, _SubParsersAction
from pathlib import Path

from cfx_core.errors import InputError


def register(commands: _SubParsersAction) -> None:
    """Add `cfx projects` and its options to `commands`."""
    parser = commands.add_parser("projects", help="list, export or delete stored projects")
    actions = parser.add_subparsers(dest="action", title="with none, list every project")
    export = actions.add_parser("export", help="write a project to a file that Home opens")
    export.add_argument("id", help="as listed")
    export.add_argument("file", nargs="?", type=Path, help="(default: ID.cfxproject)")
    delete = actions.add_parser("delete", help="delete a project for good")
    delete.add_argument("id", help="as listed")
    parser.set_defaults(run=run)


def run(options: Namespace) -> int:
    """Run the command with the parsed `options`, and return its exit code."""
    from cfx_core.projects.archive import ENDING, export_project
    from cfx_core.projects.store import ProjectStore, all_projects, size_in_words
    from cfx_core.whole_files import write_whole

    projects = {each.id: each for each in all_projects()}
    if options.action is None:
        heads = f"{'ID':16}  {'BROWSER':8}  {'CHANGED (UTC)':16}  {'SIZE':>9}  {'PAGE':11}  NAME"
        print(heads if projects else "No projects are stored.")
        for each in projects.values():
            print(
                f"{each.id}  {each.browser[:8]:8}  {each.changed:%Y-%m-%d %H:%M}  "
                f"{size_in_words(each.size):>9}  {each.page:11}  {each.name}"
            )
        return 0
    if (project := projects.get(options.id)) is None:
        raise InputError(f"No project has the id '{options.id}'. `cfx projects` lists them.")
    store = ProjectStore(project.browser)
    if options.action == "export":
        file = options.file or Path(project.id + ENDING)
        write_whole(file, export_project(store, project.id))
        print(f"Wrote {file}")
    else:
        store.delete(project.id)
        print(f"Deleted {project.name}")
    return 0
