"""run_bertopic.py MODEL TEXTS.json: finds BERTopic's default topics, and prints how many there are."""

import json
import sys
from pathlib import Path

from bertopic import BERTopic


def main(model: str, file: str) -> None:
    topics, _ = BERTopic(embedding_model=model).fit_transform(json.loads(Path(file).read_bytes()))
    print(len(set(topics)))


if __name__ == "__main__":
    main(*sys.argv[1:])
