"""crosscheck explore"""

from argparse import ArgumentParser, Namespace

from compare.cli.options import add_data, add_seed

PORT = 5006


def add_options(command: ArgumentParser) -> None:
    add_seed(command)
    add_data(command)
    add = command.add_argument
    add("--port", type=int, default=PORT, metavar="N", help=f"to listen on; 0 for any ({PORT})")
    add("--no-browser", action="store_true", help="print the address, and open nothing")


def execute(options: Namespace) -> None:
    import asyncio
    import threading
    import webbrowser
    from importlib.util import find_spec

    from analytic import InputError
    from compare.cli.setting import SPELLING_OPTIONS, given, load_data, seed_of
    from compare.inputs.tables.table import Spelling
    from compare.teaching.live.start import from_example, from_table

    if find_spec("bokeh") is None:
        raise InputError(
            "the live page needs Bokeh: in the project's folder, pip install '.[explore]'"
        )
    seed = seed_of(options)
    data, _ = load_data(options, seed, Spelling(**given(options, SPELLING_OPTIONS)))
    begin = from_table if options.file else from_example
    start = begin(data.x, data.t, seed)

    from compare.report.live.server import listen, serve

    def announce(address: str) -> None:
        if data.dropped:
            print(f"Rows dropped for a missing value: {data.dropped:,}.")
        print(f"The page is at {address} (Ctrl-C stops it)", flush=True)
        if not options.no_browser:  # in a thread, since some browsers do not return until closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with listen(options.port) as listener:
        asyncio.run(serve(listener, start, data.labels, announce))
