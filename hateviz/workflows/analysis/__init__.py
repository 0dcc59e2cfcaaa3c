"""Run the analyses on a workspace's posts, labels and scores."""
