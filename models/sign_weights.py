"""What each sign adds to the starter's score, on the scale where 0 is doubt and 4 is spam."""

# From logistic regression on one person's real mail of 2025: 113 ham and 134 spam. Our corpora
# cannot give these, since their only ham with real headers is list posts.
_FROM_A_REAL_INBOX = {
    "sender-established": -1.1,
    "name-matches-domain": -1.0,
    "text-names-sender": -1.0,
    "name-partly-matches-domain": -0.9,
    "styled-letters": 0.1,
    "links-lead-elsewhere": 0.2,
    "sender-on-free-host": 0.3,
    "name-has-symbols": 0.4,
    "signed-by-another-domain": 0.4,
    "images-without-text": 0.5,
    "recipients-hidden": 0.6,
    "link-to-free-host": 0.7,
    "link-abused-ending": 0.8,
    "reply-to-free-mail": 0.8,
    "authentication-failed": 0.9,
    "name-unlike-address": 0.9,
    "sender-abused-ending": 0.9,
    "unsigned": 1.3,
    "links-unencrypted": 1.4,
}

# From logistic regression on `recent` and `modern`, with the weights above held fixed. Three are
# cut, because wanted mail has them far more often than those corpora show: a Reply-To at another
# domain (fitted 1.4), a subject in capitals (1.3), and a link that names another domain (0.8).
_FROM_THE_CORPORA = {
    "name-claims-brand": 1.8,
    "link-to-number": 1.2,
    "sender-unclear": 1.1,
    "links-only-to-free-hosts": 1.0,
    "subject-in-capitals": 0.7,
    "risky-attachment": 0.7,
    "link-names-other-domain": 0.4,
    "subject-has-recipient": 0.3,
    "link-host-encoded": 0.3,
    "reply-to-differs": 0.2,
    "invisible-characters": 0.2,
}

# Set by judgement. Honest senders have no use for these, and the corpora have too few of them, or
# have them only in spam that other signs already give away.
_DISGUISES = {
    "past-a-limit": 2.0,
    "reversed-text": 1.5,
    "heading-disguised": 1.2,
    "sender-looks-random": 1.0,
    "much-hidden-text": 1.0,
    "name-has-recipient": 1.0,
    "name-shows-other-address": 0.7,
    "link-with-user-name": 0.7,
    "buried-text": 0.7,
    "look-alike-letters": 0.5,
    "spaced-letters": 0.5,
    "alternatives-differ": 0.3,
    "stray-marks": 0.3,
}

SIGN_WEIGHTS = _FROM_A_REAL_INBOX | _FROM_THE_CORPORA | _DISGUISES
