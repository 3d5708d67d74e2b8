"""Issue trackers on loopback, all with the surface of `base.FakeTracker`."""

from tests.fakes.trackers.github import FakeGitHubIssues
from tests.fakes.trackers.jira import FakeJira
from tests.fakes.trackers.linear import FakeLinear

FAKE_TRACKERS = {fake.kind: fake for fake in (FakeGitHubIssues, FakeLinear, FakeJira)}
