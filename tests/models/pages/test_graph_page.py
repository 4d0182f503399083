from tests.browser import HOSTILE, fits_a_phone
from wardwatch_models.knowledge import Clue, FeatureFacts, KnowledgeGraph
from wardwatch_models.pages.graph import render_graph


def graph(name="ward", count=40):
    features = [
        FeatureFacts(f"{name} {n}", ("rate", name)[n % 2], (count - n) / 820, 2, 0, 5, n < 30) for n in range(count)
    ]
    clues = {"Recon": (Clue(f"{name} 39", 0.9, 1, 1000), Clue(f"{name} 0", 0.4, -1, 0.5)), name: ()}
    return KnowledgeGraph(name, tuple(features), clues, {"Recon": ("T1046",)})


def labels(page, selector):
    return {node.get_attribute("aria-label") for node in page.locator(selector).all()}


def test_the_heaviest_features_are_shown_and_others_can_be_found(show):
    page = show(render_graph(graph()))
    assert labels(page, ".node.feature") == {f"ward {n}" for n in range(24)}
    page.fill("#count", "40")
    assert page.locator(".node.feature.unselected").count() == 10
    page.fill("#search", "WARD 39")
    assert labels(page, ".node.feature") == {"ward 39"}
    page.fill("#search", "absent")
    assert page.inner_text("#shown") == "No feature matches"
    assert fits_a_phone(page)


def test_choosing_an_attack_shows_what_reveals_it_and_its_technique(show):
    page = show(render_graph(graph()))
    page.click(".node[aria-label=Recon]")
    assert labels(page, ".node.feature.related") == {"ward 0", "ward 39"}
    assert (page.locator(".edge.above.related").count(), page.locator(".edge.below.related").count()) == (1, 1)
    assert "higher: typically 1,000, usually 2" in page.inner_text("#details")
    page.click("#details >> text=T1046 Network Service Discovery")
    assert labels(page, ".node.chosen") == {"T1046"}
    page.keyboard.press("Escape")
    assert page.locator(".related").count() == 0
    page.locator(".node[aria-label='ward 3']").press("Enter")
    assert page.inner_text("#details h2") == "ward 3"


def test_names_stay_text(show):
    page = show(render_graph(graph(HOSTILE)))
    page.locator(".node.class").last.click()
    assert page.inner_text("#details h2") == HOSTILE
