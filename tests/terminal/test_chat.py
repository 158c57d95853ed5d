"""`sayso chat`, through a pipe and on a terminal."""

import signal
import termios
import threading

import pytest

from tests.harness.client import create
from tests.harness.processes import free_port
from tests.harness.target import ORDERS, Answer

REQUEST = "Delete the Teapot order"
STORED = "[USING STORED PLAN] Using user-provided plan from previous lifeline..."


@pytest.fixture
def failed(sayso, target):
    """Makes a session that awaits help after these answers to its one write, and gives its id."""

    def fail(*answers):
        target.script("POST /orders", *answers)
        return sayso.client.approve(sayso.client.submit(create("Mug")))["session_id"]

    return fail


def test_a_piped_chat_runs_both_phases_and_shows_each_message_once(run, target):
    output = run("chat", lines=f"\ufeff{REQUEST}\r\n\nyes\nyes")
    assert target.lines == ["GET /orders", "DELETE /orders/7"]
    marks = [f"> {REQUEST}\n", "API: GET /orders\n", "Kettle", "API: DELETE /orders/7\n", "Done: "]
    assert [output.count(mark) for mark in marks] == [1] * len(marks)
    assert sorted(marks, key=output.index) == marks
    assert "\x1b" not in output and "**" not in output


def test_the_end_of_the_input_approves_nothing_and_says_how_to_return(run, target):
    assert "sayso chat --session " in run("chat", lines=f"{REQUEST}\n")
    assert target.lines == []


def test_a_server_that_is_not_running_is_named(run):
    url = f"http://127.0.0.1:{free_port()}"
    output = run("chat", "--url", url, code=1)
    assert url in output and "sayso up" in output


def test_enter_accepts_and_modify_takes_lines(run, target, failed):
    session = failed(Answer(422), Answer(422))
    output = run("chat", "--session", session, lines='\nmodify\n1: POST /orders {"name": "Cup"}\n\nyes\n')
    assert [request.body["name"] for request in target.requests] == ["Mug", "Mug", "Cup"]
    assert STORED in output


def test_bad_json_asks_again_and_a_paste_is_one_message(run, target, failed):
    paste = '\ufeff```json\r\n{\r\n  "final_answer": "By hand",\r\n\r\n  "confidence": "0.8"\r\n}\r\n```\r\n'
    output = run("chat", "--session", failed(Answer(422)), lines=f"json\n{{oops\n{paste}")
    assert output.index("line 1") < output.index(STORED) < output.index("│ By hand")
    assert len(target.requests) == 1


def test_only_its_own_word_repeats_a_write_that_may_have_happened(run, target, failed):
    output = run("chat", "--session", failed(Answer(422), Answer(drop=True)), lines="accept\n\nyes\nresend\n")
    assert "may have happened" in output and "Done: " in output
    assert len(target.requests) == 3


def test_what_was_typed_ahead_does_not_approve_the_next_plan(terminal, target):
    gate = threading.Event()
    target.script("GET /orders", Answer(200, ORDERS, gate=gate))
    chat = terminal("chat")
    chat.expect("> ")
    chat.type(f"x{REQUEST}\x01\x04\r")
    chat.expect("Please review", "> ")
    chat.type("yes\r")
    chat.expect("Running…")
    chat.type("yes\r")
    gate.set()
    chat.expect("DELETE /orders/7", "Please review", "> ")
    chat.type("no\r")
    chat.expect("discarded", "> ")
    chat.type("\x04")
    assert chat.exit_code() == 0
    assert target.lines == ["GET /orders"]


def test_a_decision_made_elsewhere_appears_at_the_prompt_and_ctrl_c_leaves(terminal, sayso, target):
    turn = sayso.client.submit(create("Mug"))
    chat = terminal("chat", "--session", turn["session_id"])
    chat.expect("Please review", "> ")
    sayso.client.approve(turn)
    chat.expect("Done: ", "> ")
    chat.child.send_signal(signal.SIGINT)
    assert chat.exit_code() == 0
    assert "Traceback" not in chat.shown()
    assert termios.tcgetattr(chat.device)[3] & termios.ECHO


def test_a_long_paste_arrives_whole_on_a_terminal(terminal, sayso, failed):
    session = failed(Answer(422))
    chat = terminal("chat", "--session", session)
    chat.expect("to give up", "> ")
    chat.type("json\r{\r" + "".join(f'"note{n}": "é{n}",\r' for n in range(150)) + '"final_answer": "By hand"\r}\r')
    chat.expect(STORED)
    said = [message for message in sayso.client.messages({"session_id": session}) if message["agent_type"] == "human"]
    assert said[-1]["content"].count("é") == 150
