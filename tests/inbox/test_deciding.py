"""Asking, reviewing and deciding in the inbox."""

import threading

from playwright.sync_api import expect

from sayso.render.text import visible
from tests.harness.client import create, delete, reference
from tests.harness.target import Answer

BIG = 2**53 + 1


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_request_goes_through_both_phases_and_fast_clicks_approve_only_the_first(page, sayso, target):
    page.goto(sayso.url)
    page.get_by_label("What do you want done?").fill("Delete the Teapot order")
    page.keyboard.press("Enter")
    expect(page.locator(".terms")).to_contain_text("DELETE /orders/{id}")
    # A click lands on the next phase's button the moment that it appears.
    page.evaluate("""new MutationObserver((_, observer) => {
        const next = document.querySelector("button.danger");
        if (next) { next.click(); observer.disconnect(); }
    }).observe(document.body, {childList: true, subtree: true})""")
    button(page, "Approve").dblclick()
    expect(button(page, "Approve and delete")).to_be_enabled()
    expect(page.locator(".call.deletes")).to_contain_text("DELETE /orders/7")
    expect(page.locator(".source")).to_contain_text("Teapot")
    assert target.lines == ["GET /orders"]

    button(page, "Approve and delete").click()
    expect(page.locator(".conclusion")).to_contain_text("204 No Content")
    assert target.lines == ["GET /orders", "DELETE /orders/7"]


def test_feedback_brings_a_new_plan_and_no_feedback_discards_it(page, open_plan, sayso, target):
    plan = open_plan(sayso.client.chat("Delete order 7"))
    button(page, "Reject…").click()
    page.keyboard.type("Delete order 8")
    button(page, "Reject").click()
    expect(plan.locator(".call")).to_contain_text("DELETE /orders/8")
    button(page, "Reject…").click()
    button(page, "Reject").click()
    expect(plan.locator(".conclusion")).to_contain_text("discarded")
    assert target.lines == []


def test_editing_changes_one_value_and_keeps_the_others_exact(page, open_plan, sayso, target):
    extra = {"ratio": 1.0, "lines": "a\r\nb", "__proto__": {"id": -(2**70)}, "empty": []}
    turn = sayso.client.submit(create("Mug", count=BIG, extra=extra), delete(reference(1, "/id")))
    plan = open_plan(turn)
    expect(plan.locator(".calls")).to_contain_text(str(BIG))
    button(page, "Edit values").click()
    page.get_by_label("body count").fill('"many"')
    button(page, "Propose as a new plan").click()
    expect(plan.get_by_role("alert")).to_contain_text("count")
    page.get_by_label("body count").fill(str(BIG + 2))
    page.get_by_role("button", name="Edit as JSON").click()
    button(page, "Propose as a new plan").click()
    expect(plan.locator(".calls")).to_contain_text(str(BIG + 2))
    assert sayso.client.status(turn["plan_id"]) == "rejected" and target.lines == []

    button(page, "Approve and delete").click()
    expect(plan.locator(".conclusion")).to_be_visible()
    assert repr(target.requests[0].body) == repr({"name": "Mug", "count": BIG + 2, "extra": extra})
    assert target.lines[1] == "DELETE /orders/101"


def test_an_edited_step_loses_the_words_that_named_its_old_value(page, open_plan, sayso):
    steps = delete(7) | {"description": "Delete the Teapot"}, delete(8) | {"description": "Delete the Kettle"}
    plan = open_plan(sayso.client.submit(*steps, description="Tidy up"))
    button(page, "Edit values").click()
    page.get_by_label("path id").first.fill("nine")
    page.get_by_role("button", name="Edit as JSON").click()
    expect(plan.get_by_role("alert")).to_contain_text("Step 1")
    page.get_by_label("path id").first.fill("9")
    page.keyboard.press("Control+Enter")
    expect(plan.locator("h1")).to_have_text("Tidy up (edited)")
    expect(plan.locator(".call h3")).to_have_text(["Delete the Kettle"])


def test_progress_is_live_and_foreign_text_stays_text(page, open_plan, sayso, target):
    foreign = "<img src=x onerror=alert(1)> [a](http://a.test) **b** | \u202e"
    shown = foreign.replace("\u202e", "\\u202e")
    gate = threading.Event()
    target.script("GET /orders", Answer(200, [{"id": BIG, "name": foreign}], gate=gate))
    turn = sayso.client.submit(create(foreign), {"method": "GET", "path": "/orders"}, description=foreign)
    plan = open_plan(turn)
    expect(plan.locator("h1")).to_have_text(shown)
    expect(plan.locator(".value")).to_have_text(shown)
    sayso.client.approve(turn, wait=0)
    expect(plan.locator(".outcome .pill")).to_have_text(["Done", "Running"])
    gate.set()
    expect(plan.locator(".conclusion li").last).to_contain_text(shown)
    plan.locator(".call").last.get_by_text("Full reply").click()
    expect(plan.locator(".reply")).to_contain_text(str(BIG))
    expect(plan.locator("img, a:not([href^='#'])")).to_have_count(0)


def test_a_plan_that_is_replaced_under_review_is_not_swapped_in(page, open_plan, sayso, target):
    turn = sayso.client.submit(delete(7))
    plan = open_plan(turn)
    expect(button(page, "Approve and delete")).to_be_visible()
    sayso.client.submit(delete(8), replaces=turn["plan_id"])
    expect(plan.locator(".banner")).to_contain_text("A later plan needs approval")
    expect(plan.locator(".call")).to_contain_text("/orders/7")
    expect(button(page, "Approve and delete")).to_have_count(0)


def test_stray_keys_approve_nothing_and_tab_reaches_approve(page, open_plan, sayso, target):
    plan = open_plan(sayso.client.submit(create("Mug")))
    expect(button(page, "Approve")).to_be_enabled()
    page.keyboard.type("a y \nyes\napprove \n")
    expect(page.get_by_label("body name")).to_be_focused()
    page.keyboard.press("Escape")
    expect(button(page, "Approve")).to_be_enabled()
    assert target.lines == []
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(plan.locator(".conclusion")).to_be_visible()
    assert [request.body for request in target.requests] == [{"name": "Mug"}]


def test_keys_move_between_plans_and_to_the_box_to_ask(page, sayso):
    for description in ("Older", "Newer"):
        sayso.client.submit(create("Mug"), description=description)
    page.goto(sayso.url)
    expect(page.locator("#waiting")).to_contain_text("Newer")
    for key, title in (("j", "Newer"), ("j", "Older"), ("k", "Newer")):
        page.keyboard.press(key)
        expect(page.locator("article h1")).to_have_text(title)
    page.keyboard.type("/jacket")
    expect(page.get_by_label("What do you want done?")).to_have_value("jacket")


def test_a_phone_shows_one_pane_with_nothing_cut_off(page, open_plan, sayso):
    page.set_viewport_size({"width": 360, "height": 700})
    open_plan(sayso.client.submit(create("x" * 2000), delete(7), description="y" * 300))
    expect(button(page, "Approve and delete")).to_be_in_viewport(ratio=1)
    expect(page.locator("nav")).to_be_hidden()
    assert page.evaluate("[...document.querySelectorAll('html, .call')].every(e => e.scrollWidth <= e.clientWidth)")
    page.get_by_role("link", name="All plans").click()
    expect(page.locator("#waiting")).to_contain_text("yyy")


def test_the_link_to_a_failed_plan_leads_to_the_help_options(page, open_plan, sayso, target):
    target.script("POST /orders", Answer(500, {"message": "Out of stock"}), Answer(422))
    plan = open_plan(sayso.client.approve(sayso.client.submit(delete(7), create("Mug"))))
    expect(plan.locator(".trouble")).to_contain_text("Step 2 failed, but may have happened")
    expect(plan.locator(".trouble")).to_contain_text("Out of stock")
    button(page, "Accept").click()
    expect(plan.locator(".trouble")).to_contain_text("HTTP 422")
    button(page, "Modify").click()
    page.keyboard.type('1: POST /orders {"name": "Cup"}')
    button(page, "Send").click()
    button(page, "Approve").click()
    expect(plan.locator(".conclusion")).to_contain_text("Cup")
    assert target.lines == ["DELETE /orders/7", *["POST /orders"] * 3]


def test_faulty_json_is_explained_and_kept(page, open_plan, sayso, target):
    target.script("POST /orders", Answer(422))
    plan = open_plan(sayso.client.approve(sayso.client.submit(create("Mug"))))
    button(page, "JSON").click()
    page.keyboard.type('{"final_answer": "By hand"')
    button(page, "Send").click()
    expect(plan.get_by_role("alert")).to_contain_text("line 1")
    plan.locator("textarea").press_sequentially("}")
    button(page, "Send").click()
    expect(plan.locator(".conclusion")).to_contain_text("By hand")


def test_an_unknown_outcome_cannot_be_approved_only_resent_or_marked_done(page, open_plan, sayso, target):
    target.script("POST /orders", Answer(drop=True), Answer(drop=True))
    plan = open_plan(sayso.client.approve(sayso.client.submit(create("Mug"))))
    expect(plan.locator(".trouble h3")).to_have_text("Step 1 may have happened")
    expect(plan.get_by_role("button", name="Accept").or_(plan.get_by_role("button", name="Approve"))).to_have_count(0)
    first = page.url
    button(page, "Send it again").click()
    expect(page).not_to_have_url(first)
    page.get_by_role("button", name="mark it done").click()
    expect(plan.locator(".conclusion")).to_contain_text("marked the step as done")
    assert len(target.requests) == 2


def test_a_link_to_no_plan_says_so(open_plan):
    expect(open_plan({"plan_id": "nothing"}).locator("h1")).to_have_text("No such plan")


def test_the_page_spells_out_the_characters_that_messages_do(page, sayso):
    page.goto(sayso.url)
    characters = [chr(code) for code in (*range(0x2100), *range(0xFE00, 0x10000), *range(0xE0000, 0xE0100))]
    marked = page.evaluate(
        """async (characters) => {
            const { el } = await import("./inbox/dom.js");
            return characters.filter((character) => el("p", {}, character).querySelector("mark"));
        }""",
        characters,
    )
    assert marked == [character for character in characters if visible(character) != character]
