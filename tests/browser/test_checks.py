"""A lead marks checks, a careless reviewer meets them at the desk, and the lead finds out."""

import secrets

from playwright.sync_api import expect

from hateviz.core.posts import Action, Post
from hateviz.core.roles import Person, Role
from hateviz.review.store.checks import check_labels
from hateviz.review.team import change_desk_settings
from tests import support
from tests.browser.driving import all_saved, decide, errors_on, press, settle, visit
from tests.serving import Server
from tests.support import decision, put


def test_a_careless_reviewer_stands_out_with_the_posts_that_they_got_wrong(page, workspace):
    names = [*(f"c{n}" for n in range(20)), *(f"p{n}" for n in range(300))]
    put(workspace, [Post(name, secrets.token_hex(12)) for name in names])
    for n in range(20):
        votes = decision("Ana", n % 2), decision("Ben", n % 2 if n else 1)
        support.decide(workspace, f"c{n}", *votes, decision("Lee", n % 2, Action.ADJUDICATE))
    source = workspace.posts("d")
    change_desk_settings(source, Person("Lee", Role.LEAD), check_share=0.5, audit_share=0)

    with Server(workspace.folder) as server:
        visit(page, f"{server.url}/browse?dataset=d&reviewer=Lee")
        page.get_by_role("button", name="Checks").click()
        press(page, "Use the adjudicated posts here as checks")
        expect(page.get_by_text("New checks: 20.")).to_be_visible()

        visit(page, f"{server.url}/review?dataset=d&queue=all&reviewer=Cal")
        met = []
        while len(met) < 20:
            if (post_id := decide(page, "0")).startswith("c"):
                met.append(post_id)
        all_saved(page)
        assert len(set(met)) == 20
        assert not any(source.get(post_id).flagged for post_id in met)

        visit(page, f"{server.url}/team?dataset=d&reviewer=Lee")
        expect(page.get_by_text("Cal stands out: wrong on 10 of the last 20 checks.")).to_be_visible()
        page.get_by_test_id("stDataFrame").first.click(position={"x": 40, "y": 52})
        settle(page)
        expect(page.get_by_role("dialog")).to_contain_text("Posts that Cal got wrong")
        expect(page.get_by_role("dialog")).to_contain_text(
            source.get([n for n in met if int(n[1:]) % 2][-1]).post.text
        )
        assert not errors_on(page)
    assert len(check_labels(source)) == 20
