"""The files that go into a recording, and the folder that it is published to."""
