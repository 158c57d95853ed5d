"""The inbox with several users, and through an outage."""

from playwright.sync_api import expect

from tests.harness.client import create

ADA, BO, CY = "ada-token-0123456789?>", "bo-token-0123456789", "cy-token-0123456789"
SHELF = {"method": "DELETE", "path": "/shelves/{shelf}", "path_params": {"shelf": "top"}}


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def test_signing_in_and_two_approvals(page, team, target):
    page.goto(team.url)
    sign_in(page, "wrong")
    expect(page.locator("#sign-in").get_by_role("alert")).to_contain_text("token")
    sign_in(page, CY)
    expect(page.locator("#waiting")).to_contain_text("Nothing is waiting")

    turn = team.as_user(CY).submit(SHELF, description="Clear the shelf")
    page.get_by_role("link", name="Clear the shelf").click()
    expect(page.locator(".decision")).to_contain_text("someone who may approve")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)

    page.get_by_role("button", name="Sign out").click()
    sign_in(page, ADA)
    expect(page.locator(".terms")).to_contain_text("2 approvals, not the requester\u2019s, by rule DELETE /shelves/*")
    page.get_by_role("button", name="Approve and delete").click()
    expect(page.locator(".decision")).to_contain_text("You have approved")
    expect(page.locator("#waiting")).to_contain_text("1 of 2 approvals")
    assert target.lines == []

    team.as_user(BO).approve(turn)
    expect(page.locator(".terms")).to_contain_text("ada, bo")
    expect(page.locator(".conclusion")).to_contain_text("DELETE /shelves/top")


def test_an_outage_loses_no_typing_and_no_message(page, team, target):
    ada = team.as_user(ADA)
    turn = ada.submit(create("Mug"))
    page.goto(f"{team.url}/#/plans/{turn['plan_id']}")
    sign_in(page, ADA)
    page.get_by_role("button", name="Reject…").click()
    page.keyboard.type("Make it a")

    team.kill("query-api")
    expect(page.get_by_role("status")).to_contain_text("Offline")
    team.start("query-api")
    expect(page.get_by_role("status")).to_be_empty()
    ada.submit(create("Jug"), description="Another plan")
    expect(page.locator("#waiting")).to_contain_text("Another plan")
    page.keyboard.type(" cup")
    expect(page.get_by_label("What should change?")).to_have_value("Make it a cup")

    ada.approve(turn)
    expect(page.get_by_label("Reply, or ask a follow-up")).to_have_value("Make it a cup")
    expect(page.locator(".timeline > li")).to_have_count(len(ada.messages(turn)))


def test_history_comes_a_page_at_a_time(page, team):
    bo = team.as_user(BO)
    turn = bo.submit(create("Mug"), description="The oldest")
    for number in range(26):
        turn = bo.submit(create(f"Mug {number}"), replaces=turn["plan_id"])
    page.goto(team.url)
    sign_in(page, BO)
    expect(page.locator("#history li")).to_have_count(25)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#history")).to_contain_text("The oldest")
