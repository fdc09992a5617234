"""The page: a header, the tabs and the web API."""

from collections.abc import Iterator
from contextlib import contextmanager

import gradio as gr
from markupsafe import Markup

from demo.events import on
from demo.hosting.limits import PublicLimits
from demo.hosting.visitors import User, user_of
from demo.links import follow_link
from demo.panels.context import TabContext
from demo.tabs import multitask, own_data, runs, sentiment, single_model, surname, textcnn
from demo.web_api import add_endpoints
from demo.workspace import Workspace
from trainers.catalog import TRAINERS
from trainers.views.markup import facts

TABS = (sentiment, surname, textcnn, multitask, own_data)
THEME = gr.themes.Default(
    primary_hue="indigo",
    neutral_hue="slate",
    radius_size="lg",
    font=["system-ui", "-apple-system", "Segoe UI", "Roboto", "sans-serif"],  # nothing from other hosts
    font_mono=["ui-monospace", "Consolas", "monospace"],
).set(body_text_color_subdued="*neutral_500")
_DAY = 24 * 3600


def build_page(workspace: Workspace, title: str, single: bool, public: bool) -> gr.Blocks:
    """With `single`, the page is a demo of the one model on offer."""
    offered = [offer.trainer for offer in workspace.served.values()]
    modules = [
        (module.TRAINER, module) for module in TABS if workspace.training or module.TRAINER.name in offered
    ]
    if single:
        modules = [(TRAINERS[offered[0]], single_model)]
    clearing = None if public else (_DAY // 24, _DAY)  # Gradio then also clears its copies at the end
    with gr.Blocks(title=title, analytics_enabled=False, delete_cache=clearing) as page:
        add_endpoints(workspace)  # first, or the page's own handlers would take some of the names
        header = gr.HTML(_header(title, workspace.training, User()))
        first_shown = gr.State(False)
        panels: dict = {}
        with gr.Tabs(elem_classes="single" if single else None) as tabs:
            for trainer, module in modules:
                with _tab(trainer.name, module.TITLE, module.LEAD) as tab:
                    # A tab does nothing until it comes into view.
                    shown = [tab.select] if panels else [tab.select, first_shown.change]
                    context = TabContext.of(workspace, trainer, shown)
                    panels[trainer.name] = context, module.build(context)
            if workspace.training:
                with _tab("runs", runs.TITLE, runs.LEAD) as tab:
                    runs.build(workspace, tab.select)
        limits = _limits(workspace.files.limits, workspace.training)
        foot = gr.HTML(limits if public else "")

        def greet(request: gr.Request) -> tuple[Markup, str]:
            user = user_of(request)
            return _header(title, workspace.training, user), "" if user.is_owner else limits

        on([page.load], greet, None, [header, foot])
        follow_link(page, tabs, panels, first_shown)
    return page.queue(api_open=False, default_concurrency_limit=4, max_size=500)


def _header(title: str, training: bool, user: User) -> Markup:
    name = Markup("Text<span>Lab</span>") if title == "TextLab" else title
    lead = "Try a text classifier, see why it answers as it does"
    if training:
        lead += ", train your own"
    return Markup('<header class="masthead"><h1>{}</h1><p>{}.</p>{}</header>').format(
        name, lead, _signed_in(user)
    )


def _signed_in(user: User) -> Markup:
    if not (user.account or user.by_link):
        return Markup()
    # Without `all_session`, everyone who shares the account would be signed out.
    sign_out = Markup('<a href="logout?all_session=false" target="_self">Sign out</a>')
    name = "the owner" if user.by_link else user.account
    return Markup('<p class="account">Signed in as {} · {}</p>').format(name, sign_out)


def _limits(limits: PublicLimits, training: bool) -> Markup:
    return Markup(
        '<details class="limits"><summary>This page is public. What you bring is yours alone, '
        "within these limits.</summary>{}</details>"
    ).format(facts(limits.described(training)))


@contextmanager
def _tab(name: str, title: str, lead: str) -> Iterator[gr.Tab]:
    with gr.Tab(title, id=name, elem_id=name) as tab:
        gr.HTML(f'<p class="lead">{lead}</p>')
        yield tab
