"""`coursekit room`, from the terminal."""

import socket
import subprocess
from types import SimpleNamespace

import httpx2
import psutil
import pytest
from click.testing import CliRunner

from classroom.room import network
from classroom.room.amounts import tokens
from classroom.room.command import announce, main
from classroom.room.relay import Budget
from classroom.room.room import open_room
from classroom.tests.real_room import event, running_room, small_site
from coursekit import CoursekitError, cli
from coursekit.folder.hand_ins import read_learners


@pytest.fixture
def site(tmp_path):
    return small_site(tmp_path / "site")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "room"


@pytest.fixture
def start(site, folder, monkeypatch):
    """Run the command up to where it would serve, and give what it printed."""
    monkeypatch.setattr(network, "serve", lambda *_: None)

    def start(*options, site=site):
        usual = ["--dir", folder, "--host", "127.0.0.1", "--port", "0"]
        arguments = [str(each) for each in (site, *usual, *options)]
        return CliRunner().invoke(main, arguments, catch_exceptions=False).output

    return start


def test_links_learners_and_checks_outlast_a_kill(site, folder):
    with running_room(site, folder) as first:
        token = httpx2.post(first.link, json={"name": "Ana"}).json()["token"]
        ana = {"Authorization": f"Bearer {token}"}
        body = {"events": [event("00.1", "passed")]}
        httpx2.post(f"{first.base}/api/events", json=body, headers=ana)

    with running_room(site, folder, port=first.port) as second:
        assert (second.link, second.board_link) == (first.link, first.board_link)
        assert httpx2.get(f"{second.base}/api/me", headers=ana).json()["name"] == "Ana"
    assert read_learners([folder])[0].progress.passed == {"00.1"}


def test_it_says_how_to_build_a_site(start, tmp_path, folder):
    assert "website.py" in start(site=tmp_path / "nothing")
    assert "website.py" in CliRunner().invoke(main).output
    assert not folder.exists()


def test_a_taken_port_and_a_folder_in_use_are_named(start, folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is taken" in start("--port", taken.getsockname()[1])
    with open_room(folder):
        assert "already running" in start()


def test_the_folder_is_neither_in_the_site_nor_someone_elses(start, site, tmp_path):
    assert "which learners get" in start("--dir", site / "class")
    assert "which learners get" in start("--dir", cli.PROJECT / "docs/class")
    assert "other than a room" in start("--dir", tmp_path)


def test_git_leaves_the_folder_out(start, folder, tmp_path):
    start()
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    status = ["git", "status", "--porcelain", "--untracked-files=all"]
    listed = subprocess.check_output(status, cwd=tmp_path, text=True)
    assert "site/" in listed and "room/" not in listed


def admit(folder, name):
    with open_room(folder) as room:
        room.admit(name)


@pytest.mark.parametrize(
    ("name", "learners"),
    [("room.json", 1), ("learners/1/learner.json", 0), ("budget.sqlite", 1)],
)
def test_a_damaged_file_is_named_and_can_be_deleted(start, folder, name, learners):
    options = ("--budget", "1M", "--each", "10k")
    start(*options)
    admit(folder, "Ana")
    (folder / name).write_text("{" * 200)

    refused = start(*options)
    assert str(folder / name) in refused and "delete it" in refused

    (folder / name).unlink()
    printed = start(*options)
    assert f"Learners so far: {learners}." in printed
    assert "The budget is 1,000,000 tokens, and 10,000 for each" in printed


def test_a_blank_secret_opens_no_board(start, folder):
    start()
    (folder / "room.json").write_text('{"board_secret": ""}')
    assert "room.json is damaged. board_secret:" in start()


def test_a_restart_with_no_option_says_that_it_still_spends(start):
    start("--budget", "1M", "--each", "10k")
    assert "The budget is 1,000,000 tokens" in start()


def test_the_teacher_is_told_that_a_class_began_at_another_address(start, folder):
    start("--address", "http://trial.example")
    assert "began at" not in start("--address", "http://first.example")
    admit(folder, "Ana")

    assert "began at http://first.example" in start("--address", "http://new.example")
    assert "began at" not in start("--address", "http://first.example")


def test_a_restart_keeps_the_boards_budget_unless_an_option_is_new(start, folder):
    assert "--budget 2M --each 100k" in start("--budget", "1M")
    budget = Budget(folder / "budget.sqlite")
    assert budget.limits().for_class == 0

    start("--budget", "1M", "--each", "10k")
    budget.set_limits(for_class=5, for_each=4)
    start()
    assert "as you set it on the board" in start("--budget", "1M", "--each", "10k")
    assert vars(budget.limits()) == {"for_class": 5, "for_each": 4}

    start("--budget", "2M")
    assert vars(budget.limits()) == {"for_class": 2_000_000, "for_each": 4}


def test_behind_a_proxy_both_links_are_public(start):
    printed = start("--address", " HTTPS://school.example/class/ ")
    assert "https://school.example/class/join/" in printed
    assert "https://school.example/class/board/#" in printed
    assert "whole address" in start("--address", "school.example")
    assert "Port could not be" in start("--address", "https://school.example:84oo")


def test_only_an_address_that_is_not_this_computers_must_lead_to_it(
    folder, monkeypatch, capsys
):
    monkeypatch.setattr(network, "local_addresses", lambda: ["10.0.0.2", "10.9.0.2"])

    def announced(address):
        with open_room(folder) as room:
            announce(room, network.EVERY_ADDRESS, 8400, address)
        return capsys.readouterr().out

    assert "try --address http://10.9.0.2:8400" in announced(None)
    followed = announced("http://10.9.0.2:8400")
    assert "must lead" not in followed and "try --address" not in followed
    # A proxy on another computer has no use for 127.0.0.1.
    assert "must lead to http://10.0.0.2:8400." in announced("https://school.example")


def test_ctrl_c_is_no_failure_and_says_how_to_go_on(start, monkeypatch):
    def press_ctrl_c(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(network, "serve", press_ctrl_c)
    assert start().endswith("The same command goes on with this class.\n")


@pytest.mark.parametrize(
    "typed", ["1500000", "1,500,000", "1 500 000", "1.5M", "1500 k"]
)
def test_tokens_are_read_as_people_type_them(typed):
    assert tokens(typed) == 1_500_000


@pytest.mark.parametrize("typed", ["", "-1", "$5", "1.500", "1,5M", "1,500k", "9" * 13])
def test_a_doubtful_amount_is_refused(typed):
    with pytest.raises(ValueError, match="tokens"):
        tokens(typed)


def test_the_link_is_on_the_busiest_network_that_is_up(monkeypatch):
    cards = {
        "lo": ("127.0.0.1", True, 900),
        "docker0": ("172.17.0.1", True, 5),
        "Wi-Fi": ("192.168.1.20", True, 500),
        "unplugged": ("10.0.0.2", False, 700),
    }
    addresses, states, traffic = {}, {}, {}
    for name, (address, is_up, received) in cards.items():
        addresses[name] = [SimpleNamespace(family=socket.AF_INET, address=address)]
        states[name] = SimpleNamespace(isup=is_up)
        traffic[name] = SimpleNamespace(bytes_recv=received)

    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    monkeypatch.setattr(psutil, "net_io_counters", lambda pernic: traffic)
    assert network.local_addresses() == ["192.168.1.20", "172.17.0.1"]


def test_the_rooms_packages_are_installed_only_if_missing(monkeypatch, tmp_path):
    calls = []
    monkeypatch.setattr(subprocess, "call", lambda command: calls.append(command) or 1)
    cli.install_missing(cli.PROJECT / "classroom/room-requirements.txt")
    assert calls == []

    (tmp_path / "pins.txt").write_text("waitress==0.1\n")
    with pytest.raises(CoursekitError, match="install failed"):
        cli.install_missing(tmp_path / "pins.txt")
    assert calls[0][-1] == "waitress==0.1"
