"""The page: a header, the tabs and the web API."""

import gradio as gr

from demo.panels.context import TabContext
from demo.tabs import multitask, own_data, runs, sentiment, surname, textcnn
from demo.web_api import add_endpoints
from demo.workspace import Workspace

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
        with gr.Tabs():
            for module in TABS:
                with gr.Tab(module.TITLE, id=module.TRAINER.name, elem_id=module.TRAINER.name) as tab:
                    gr.HTML(f'<p class="lead">{module.LEAD}</p>')
                    # A tab does nothing until it comes into view.
                    shown = page.load if module is TABS[0] else tab.select
                    module.build(TabContext.of(workspace, module.TRAINER, shown))
            with gr.Tab(runs.TITLE, id="runs") as tab:
                gr.HTML(f'<p class="lead">{runs.LEAD}</p>')
                runs.build(workspace, tab.select)
        add_endpoints(workspace)
    return page.queue(api_open=False, default_concurrency_limit=4, max_size=500)
