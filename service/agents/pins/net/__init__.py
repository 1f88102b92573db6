"""The net under the readers: it sees a version of Claude Code change in a file of any format."""
