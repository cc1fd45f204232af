"""Published models, with samples that suit each and a score in its own terms."""
