"""`serve`."""

from bot.cli.options import Docs, load_app


def serve_command(docs: Docs = None) -> None:
    app = load_app(docs)
    from bot.serve import serve

    serve(app)
