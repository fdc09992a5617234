"""Steps, of which one is on screen. All stay in the page, and the style sheet hides the others."""

import json

import gradio as gr

from demo.panels.fields import NO_CHANGE, in_browser

STEPS = {"table": "Table", "label": "Label", "train": "Train", "check": "Check", "use": "Use"}
_BUTTON = (
    """<button value="{0}" aria-current="${{value === '{0}' ? 'step' : 'false'}}"><i>{1}</i>{2}</button>"""
)
# Any script in the tab can turn to a step, with a `step` event. A reload comes back to it, unless the
# address is a new link to a model or a text.
_SCRIPT = """
const address = () => (new URLSearchParams(location.search).get('model') ?? '') + location.hash;
const remember = () => {
  try { sessionStorage.textlabStep = JSON.stringify([props.value, address()]); } catch {}
};
const turnTo = (step) => {
  props.value = step;
  remember();
  if (element.getBoundingClientRect().top < 0) element.scrollIntoView();
};
element.addEventListener('click', (event) => {
  const button = event.target.closest('button');
  if (button) turnTo(button.value);
});
element.closest('[role=tabpanel]').addEventListener('step', (event) => turnTo(event.detail));
watch('value', () => turnTo(props.value));
let step, seenAt;
try { [step, seenAt] = JSON.parse(sessionStorage.textlabStep); } catch {}
const isLinked = new URLSearchParams(location.search).get('tab') === 'own-data' && address();
if (isLinked && address() !== seenAt) step = 'use';
if (step) setTimeout(turnTo, 0, step);
"""


class Stepper:
    def __init__(self, first: str) -> None:
        buttons = "".join(_BUTTON.format(name, n, title) for n, (name, title) in enumerate(STEPS.items(), 1))
        self.step = gr.HTML(
            first,
            html_template=f'<nav class="stepper" aria-label="Steps" data-step="${{value}}">{buttons}</nav>',
            js_on_load=_SCRIPT,
            apply_default_css=False,
        )

    def stage(self, *steps: str) -> gr.Column:
        """A place that is on screen in these steps."""
        return gr.Column(elem_classes=["stage", *(f"in-{step}" for step in steps)])

    def onward(self, step: str, title: str) -> None:
        button = gr.Button(f"{title} →", elem_classes="onward")
        in_browser([button.click], f"() => {json.dumps(step)}", None, self.step)

    def unfold_on(self, step: str, section: gr.Accordion) -> None:
        opened = f"(step) => step === {json.dumps(step)} ? {{__type__: 'update', open: true}} : {NO_CHANGE}"
        in_browser([self.step.change], opened, self.step, section)
