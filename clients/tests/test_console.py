"""The web console in Chromium. CONSOLE_SCREENSHOTS names a folder for a picture of every page."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from console import PASSWORD, USER, Visitor, launch
from harness.brokers import Kafka, Semel
from shop import Shop

HOSTILE = "<img src=x onerror=alert(1)></td>\"'&amp;#?/../\u202e"
PAGES = {
    "": "Commit latency",
    "topics": "payments",
    "topic?name=payments": "duplicate dropped",
    "topic?name=payments&tab=duplicates": "Kept at",
    "topic?name=payments&tab=partitions": "Stable end",
    "topic?name=payments&tab=producers": "open since offset",
    "topic?name=payments&tab=groups": "ledger",
    "topic?name=payments&tab=settings": "dedup.window.ms",
    "producers": "Last sequence",
    "transactions": "refunds-1",
    "groups": "ledger",
    "group?id=ledger": "Committed offset",
    "nodes": "controller",
    "doctor": "Writes without idempotence",
}


@pytest.fixture(scope="module")
def browser(broker_kind):
    if broker_kind is Kafka:
        pytest.skip("Kafka has no console")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="module")
def shop(browser, settings, tmp_path_factory):
    with Semel(tmp_path_factory.mktemp("console"), settings) as broker:
        broker.start()
        shop = Shop(broker)
        shop.take_payments()
        yield shop


def cells(page, column):
    return page.locator(f"tbody tr.record td:nth-child({column})")


def test_a_newcomer_is_shown_the_first_steps_and_then_their_effect(browser, settings, tmp_path):
    with Semel(tmp_path, settings) as broker:
        broker.start()
        with Visitor(browser, broker.http) as visitor:
            page = visitor.open("")
            expect(page.get_by_text("No topics yet")).to_be_visible()
            visitor.photograph("first-steps")
            shop = Shop(broker)
            shop.run_as_shown(page.locator("pre").inner_text())
            expect(visitor.figure("Duplicates dropped")).to_have_text("1")
            expect(visitor.figure("Records stored")).to_have_text("1")

            producer = shop.transactor("charted")
            for title in ("Duplicates dropped", "Transactions", "Commit latency", "Records"):
                chart = page.get_by_role("figure").filter(has_text=title)
                while not re.search("[1-9]", chart.locator("dd").first.inner_text()):
                    shop.transact(producer, "payments", [("a", "1", "7"), ("a", "1", None)])
                    visitor.check_time()

            broker.kill()
            visitor.expects_errors = True
            expect(page.get_by_role("alert")).to_contain_text("Cannot reach the broker")
            expect(visitor.figure("Topics")).to_have_text("1")


def test_the_record_browser_marks_what_became_of_each_offset(browser, shop):
    with Visitor(browser, shop.broker.http) as visitor:
        page = visitor.open("topic?name=payments")
        states = ["open", "duplicate dropped", "stored", "abort marker", "aborted", "aborted"]
        states += ["commit marker", "committed", "committed"]
        expect(cells(page, 2)).to_have_text(states)
        expect(page.locator("tr.gap")).to_contain_text("Repeats offset 6, sent by shop")
        expect(page.get_by_text("holds read_committed consumers at offset 8")).to_be_visible()
        page.get_by_role("button", name="0", exact=True).click()
        expect(page.locator(".details")).to_contain_text("Idempotency-Key = pay-1041")
        expect(page.locator(".details pre").nth(1)).to_contain_text('{\n  "debit": 120')
        visitor.photograph("record")


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 1280), ("light", 360)])
def test_every_page_loads_and_fits(browser, shop, theme, width):
    with Visitor(browser, shop.broker.http, theme=theme, width=width) as visitor:
        for place, text in PAGES.items():
            page = visitor.open(place)
            expect(page.get_by_role("main").get_by_text(text).first).to_be_visible()
            expect(page.get_by_role("alert")).to_have_count(0)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, place
            visitor.photograph(f"{theme}-{width}-{re.sub('[^a-z]+', '-', place)}")
        background = page.locator("body").evaluate("it => getComputedStyle(it).backgroundColor")
        page.get_by_role("button", name="Light" if theme == "dark" else "Dark").click()
        page.reload()
        expect(page.locator("body")).not_to_have_css("background-color", background)


def test_whatever_clients_write_stays_text(browser, shop):
    shop.create("hostile", {"dedup.window.ms": "600000"})
    producer = shop.transactor(HOSTILE, {"client.id": HOSTILE})
    producer.begin_transaction()
    long_number = '{"n":12345678901234567890123,"s":"{,}"}'
    for value in (HOSTILE, HOSTILE):
        producer.produce(
            "hostile", value, HOSTILE, headers={"Idempotency-Key": HOSTILE, HOSTILE: value}
        )
        producer.flush()
    for value in (b"\x00\xff", "x" * 100_000, long_number, None):
        producer.produce("hostile", value)
    producer.flush()
    shop.commit(HOSTILE, "hostile", 0)
    shop.commit("..", "hostile", 0)

    with Visitor(browser, shop.broker.http) as visitor:
        page = visitor.open("topic?name=hostile")
        values = [
            "null",
            long_number,
            "x" * 1024 + "…",
            "hex 00 ff",
            re.compile("Repeats"),
            HOSTILE,
        ]
        expect(cells(page, 5)).to_have_text(values)
        page.get_by_role("button", name="4", exact=True).click()
        expect(page.locator(".details pre")).to_have_text(
            '{ "n": 12345678901234567890123, "s": "{,}" }'
        )
        page.get_by_role("button", name="0", exact=True).click()
        expect(page.locator(".details")).to_contain_text(f"{HOSTILE} = {HOSTILE}")
        visitor.photograph("hostile")
        page.get_by_label("Find text").fill(HOSTILE)
        page.keyboard.press("Enter")
        expect(cells(page, 5)).to_have_text([HOSTILE])
        for place in ("topic?name=hostile&tab=duplicates", "producers", "transactions", "groups"):
            expect(visitor.open(place).get_by_role("cell", name=HOSTILE).first).to_be_visible()
            expect(page.locator("main img")).to_have_count(0)
        for group in (HOSTILE, ".."):
            visitor.open("groups").get_by_role("link", name=group, exact=True).click()
            expect(page.get_by_role("heading", level=1)).to_have_text(group)
            expect(page.get_by_role("cell", name="hostile-0")).to_be_visible()
    producer.abort_transaction()


def test_the_keyboard_reaches_a_record_and_refreshes_leave_the_focus_there(browser, shop):
    shop.create("typed", {})
    shop.send("typed", map(str, range(60)))
    with Visitor(browser, shop.broker.http) as visitor:
        page = visitor.open("nodes")
        expect(page.get_by_role("table")).to_be_visible()
        visitor.press_tab_until(page.get_by_role("link", name="Topics"), then="Enter")
        expect(page.get_by_role("heading", name="Topics")).to_be_focused()
        visitor.press_tab_until(page.get_by_role("link", name="typed"), then="Enter")
        expect(cells(page, 1).first).to_have_text("59")

        field = page.get_by_label("Go to offset or time")
        visitor.press_tab_until(field, then="3")
        shop.send("typed", ["60"])
        expect(cells(page, 1).first).to_have_text("60")
        expect(field).to_be_focused()
        expect(field).to_have_value("3")

        record = page.get_by_role("button", name="59", exact=True)
        visitor.press_tab_until(record, then="Enter")
        expect(record).to_have_attribute("aria-expanded", "true")
        shop.send("typed", map(str, range(61, 100)))
        expect(page.get_by_text("36 to 60. The partition holds 0 to 99")).to_be_visible()
        expect(record).to_be_focused()

        older = page.get_by_role("link", name="Older")
        visitor.press_tab_until(older, key="Shift+Tab", then="Enter")
        expect(cells(page, 1).first).to_have_text("35")
        expect(older).to_be_focused()
        visitor.press_tab_until(field, key="Shift+Tab", then="Enter")
        expect(cells(page, 1)).to_have_text(["3", "2", "1", "0"])


def test_a_user_sees_only_what_the_acls_allow(browser, settings, tmp_path):
    secured = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
        "semel.bootstrap.user": f"{USER}:{PASSWORD}",
    }
    with Semel(tmp_path, settings | secured) as broker:
        broker.start()
        shop = Shop(broker)
        for topic in ("readable", "listed", "secret"):
            shop.create(topic, {})
            shop.send(topic, [f"of {topic}"])
        shop.allow(f"{USER} read --topic readable")
        shop.allow(f"{USER} describe --topic listed")
        shop.allow("another all --topic secret --cluster")

        with Visitor(browser, broker.http, knows_password=True) as visitor:
            visitor.expects_errors = True
            page = visitor.open("topics")
            expect(page.get_by_text("No topics that you may see")).to_be_visible()
            page.get_by_role("link", name="Sign in").click()
            expect(page.get_by_text(f"Signed in as {USER}")).to_be_visible()
            expect(page.get_by_text("No charts")).to_be_visible()
            visitor.photograph("signed-in")
            expect(visitor.open("topics").locator("tbody a")).to_have_text(["listed", "readable"])
            expect(cells(visitor.open("topic?name=readable"), 5)).to_have_text(["of readable"])
            for topic in ("listed", "secret"):
                main = visitor.open(f"topic?name={topic}").get_by_role("main")
                expect(page).to_have_title(re.compile(topic))
                expect(main).to_contain_text("may not see that")
                expect(main).not_to_contain_text(f"of {topic}")
