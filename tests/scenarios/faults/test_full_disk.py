import os
import resource
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.fakes.loopback import wait_until
from tests.scenarios.faults.moves import (
    RESTORE,
    RESTORE_ANSWER,
    signed,
    wait_idle,
    wait_model_hears,
)
from tests.scenarios.harness import Deskhand
from tests.scenarios.office import REFUND, REFUND_ANSWER, Customer

pytestmark = pytest.mark.slow


@pytest.fixture
def data(tmp_path):
    """A small disk of its own, where that is allowed."""
    folder = tmp_path / ".deskhand"
    folder.mkdir()
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs Linux")
    if os.getuid() == 0 and shutil.which("mount"):
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", folder], check=False)
    yield folder
    if folder.is_mount():
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full_disk(bot, data):
    if data.is_mount():
        with (data / "filler").open("wb") as filler:
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(data).free - 2**20)
        subprocess.run(f"cat /dev/zero >> {data}/filler", shell=True, capture_output=True)
        yield
        (data / "filler").unlink()
    else:
        # Above the size of the log, and below where the databases write next.
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.prlimit(bot.process.pid, resource.RLIMIT_FSIZE, (40_000, limits[1]))
        yield
        resource.prlimit(bot.process.pid, resource.RLIMIT_FSIZE, limits)


def test_it_rides_out_an_outage_a_full_disk_and_a_revoked_token(tmp_path, data, chats, model):
    slack, discord = chats
    slack.set_outage(True)
    bot = Deskhand(tmp_path, *chats, model, DESKHAND_SYNC_SECONDS=0.5)
    bot.chats = [discord]
    with bot:
        assert REFUND_ANSWER in Customer(discord).ask(REFUND).text
        assert "Can't reach slack yet" in bot.log()
        slack.set_outage(False)
        wait_until(slack.connections, "Slack to connect")

        model.hold_until(3)
        stored = [Customer(chat) for chat in chats]
        for customer in stored:
            customer.say(signed(RESTORE, customer), mention=True)
            wait_model_hears(model, customer.id)
        unstored = [Customer(known.chat, known.channel) for known in stored]
        with full_disk(bot, data):
            model.hold_until(0)
            bot.write_page("lamps.md", "# Lamps\n\nPolish a brass lamp every Tuesday.\n")
            said = [customer.say(REFUND, mention=True) for customer in unstored]
            bot.wait_log("Stored questions wait until it is back")
            bot.wait_log("Could not sync the docs")
            assert "its disk has room" in bot.log()
            assert said[0].acked_in is None

        for customer in stored + unstored:
            customer.wait_replies(1)
        wait_idle(bot)
        assert [[RESTORE_ANSWER in r.text for r in c.replies()] for c in stored] == [[True]] * 2
        assert [[REFUND_ANSWER in r.text for r in c.replies()] for c in unstored] == [[True]] * 2
        wait_until(lambda: bot.log().count("Synced") > 1, "the sync to heal")
        assert "Tuesday" in Customer(slack).ask("When do I polish a brass lamp?").text

        slack.endpoints.app_token = "xapp-another"
        slack.drop_sockets()
        bot.wait_log("Slack has shut the bot out")
        assert REFUND_ANSWER in Customer(discord).ask(REFUND).text
