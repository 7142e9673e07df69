"""The server that a benchmark measures: the local model, or one in the options."""

import argparse

from openai import OpenAI

from coursekit import connect
from coursekit.connection.client import make_client
from coursekit.connection.providers import hosted_provider


def add_target_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--base-url", help="any OpenAI-compatible server [the local model]"
    )
    parser.add_argument("--api-key", default="none")
    parser.add_argument("--model", default="any")


def client_for(options: argparse.Namespace) -> tuple[OpenAI, str]:
    if not options.base_url:
        return connect("local")
    values = {
        "OPENAI_BASE_URL": options.base_url,
        "OPENAI_API_KEY": options.api_key,
        "OPENAI_MODEL": options.model,
    }
    return make_client(hosted_provider("openai", values, "the options")), options.model
