"""Files that hold conversations: Slack's exports and help desks' tickets."""
