"""Does for Slack what sign.mjs does for the other providers."""

import json
import sys

from slack_sdk.signature import SignatureVerifier

asked = json.load(sys.stdin.buffer)
headers = [
    {
        "x-slack-request-timestamp": str(time),
        "x-slack-signature": SignatureVerifier(secret).generate_signature(timestamp=str(time), body=asked["body"]),
    }
    for secret, time in asked["signings"]
]
print(json.dumps({"slack": headers}))
