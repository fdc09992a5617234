"""The page: a header, the tabs and the web API."""

from collections.abc import Iterator
from contextlib import contextmanager

import gradio as gr

from demo.events import on
from demo.panels.context import TabContext
from demo.tabs import multitask, own_data, runs, sentiment, surname, textcnn
from demo.web_api import add_endpoints
from demo.workspace import Workspace
from trainers.catalog import TRAINERS

TABS = (sentiment, surname, textcnn, multitask, own_data)
THEME = gr.themes.Default(
    primary_hue="indigo",
    neutral_hue="slate",
    radius_size="lg",
    font=["system-ui", "-apple-system", "Segoe UI", "Roboto", "sans-serif"],  # nothing from other hosts
    font_mono=["ui-monospace", "Consolas", "monospace"],
).set(body_text_color_subdued="*neutral_500")
_HEADER = """<header class="masthead"><h1>Text<span>Lab</span></h1>
<p>Try a text classifier, see why it answers as it does, train your own.</p></header>"""
_DAY = 24 * 3600


def build_page(workspace: Workspace) -> gr.Blocks:
    with gr.Blocks(title="TextLab", analytics_enabled=False, delete_cache=(_DAY // 24, _DAY)) as page:
        gr.HTML(_HEADER)
        with gr.Tabs() as tabs:
            for module in TABS:
                with _tab(module.TRAINER.name, module.TITLE, module.LEAD) as tab:
                    # A tab does nothing until it comes into view.
                    shown = [tab.select, *[page.load] * (module is TABS[0])]
                    module.build(TabContext.of(workspace, module.TRAINER, shown))
            with _tab("runs", runs.TITLE, runs.LEAD) as tab:
                runs.build(workspace, tab.select)
        on([page.load], _tab_in_address, None, tabs)
        add_endpoints(workspace)
    return page.queue(api_open=False, default_concurrency_limit=4, max_size=500)


@contextmanager
def _tab(name: str, title: str, lead: str) -> Iterator[gr.Tab]:
    with gr.Tab(title, id=name, elem_id=name) as tab:
        gr.HTML(f'<p class="lead">{lead}</p>')
        yield tab
    # The address remembers the tab, so that a refresh comes back to it.
    tab.select(None, js=f"() => history.replaceState(null, '', '?tab={name}')", api_visibility="private")


def _tab_in_address(request: gr.Request) -> dict:
    name = dict(request.query_params).get("tab")
    return gr.update(selected=name) if name in [*TRAINERS, "runs"] else gr.skip()
