"""The page, its models and its server."""

import functools
import threading
from collections.abc import Sequence
from typing import Any

import gradio as gr

from rnn_nlp import api
from rnn_nlp.demo import tabs
from rnn_nlp.errors import InputError
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import ModelFolder, ready_models


def build(own_models: Sequence[str]) -> gr.Blocks:
    """The user's own models come first, and the page opens at the first one's tab."""
    tasks = {name: ModelFolder.open(name).manifest.task for name in [*own_models, *ready_models()]}
    load = functools.cache(api.load)
    for name in own_models:
        _ = load(name).graph
    with gr.Blocks(title="rnn_nlp", analytics_enabled=False, delete_cache=(600, 600)) as page:
        gr.Markdown("# rnn_nlp\nSmall recurrent models. What you type stays on this machine.")
        with gr.Tabs(selected=tasks[own_models[0]] if own_models else "translate"):
            for task, (title, fill) in tabs.OF_TASKS.items():
                with gr.Tab(title, id=task):
                    names = [name for name in tasks if tasks[name] == task]
                    fill(gr.Dropdown(names, value=names[0], label="Model"), load)
            with gr.Tab("Diagnostics"):
                tabs.diagnostics(list(tasks))
    return page


def serve(own_models: Sequence[str], port: int | None) -> None:
    page = build(own_models)
    # The usual themes fetch their fonts from Google.
    fonts: dict[str, Any] = {"font": ["system-ui", "sans-serif"], "font_mono": ["monospace"]}
    try:
        _, address, _ = page.launch(
            server_name="127.0.0.1",
            server_port=port,
            share=False,
            ssr_mode=False,
            quiet=True,
            prevent_thread_lock=True,
            theme=gr.themes.Default(**fonts),
            footer_links=[],
            max_file_size=1,
        )
    except (OSError, OverflowError) as error:
        raise InputError(f"the page cannot be served ({error})", "Choose another --port") from None
    say(f"Open {address} in a browser. Ctrl-C ends.")
    try:
        threading.Event().wait()
    finally:
        page.close(verbose=False)
