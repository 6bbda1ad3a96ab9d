"""Try every task on a page in your browser. It is served to this machine alone.

Example: `python -m apps.demo --model my_model`
"""

import sys

from rnn_nlp.cli.command import new_app, run
from rnn_nlp.errors import needing_extra

app = new_app("demo", __doc__)


@app.default
def demo(*, model: list[str] | None = None, port: int | None = None) -> None:
    """Serve the page until Ctrl-C.

    Args:
        model: A model folder of your own, to offer beside the ready ones. May be given again.
        port: The port to listen on (default: the first free one from 7860).
    """
    with needing_extra("demo"):
        from rnn_nlp.demo.page import serve
    serve(model or [], port)


if __name__ == "__main__":
    sys.exit(run(app))
