"""List models, retrain, keep the must-pass cases, add a model from elsewhere, and assign attributes."""

from hateviz.web.views.models.adding import add_model
from hateviz.web.views.models.attributes import attribute_models
from hateviz.web.views.models.listing import about, listing
from hateviz.web.views.models.trainer import trainer
from hateviz.web.widgets import cases, place, url

place.title("models")
listing()
view = url.tabs(
    "view",
    {
        "train": "Retrain",
        "about": "About the chosen model",
        "cases": "Must-pass cases",
        "load": "Add a model",
        "attributes": "Perspective and OpenAI",
    },
)
if view == "train":
    trainer(place.model())
elif view == "about":
    about(place.model())
elif view == "cases":
    cases.case_list(place.model())
elif view == "attributes":
    attribute_models()
else:
    add_model()
