"""The least that a Gradio app can do, with as many workers as TextLab's web API has."""

import gradio as gr


def sentiment(text: str) -> dict:
    return {"label": "Positive", "confidences": []}


with gr.Blocks(analytics_enabled=False) as page:
    gr.api(sentiment, concurrency_limit=16)
page.launch(quiet=True, prevent_thread_lock=True)
print(page.local_url, flush=True)
page.block_thread()
