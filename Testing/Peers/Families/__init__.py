"""Each family's cases beside its peers; see peer.py."""
