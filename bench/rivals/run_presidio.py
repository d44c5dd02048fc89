"""run_presidio.py SPACY_MODEL TEXTS.json: finds personal data with Presidio, and prints the CPU time that it took."""

import json
import sys
import time
from pathlib import Path

import tldextract
from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import SpacyNlpEngine


def main(model: str, file: str) -> None:
    # The bundled list of domain endings, so that no download is timed.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    analyzer = AnalyzerEngine(nlp_engine=SpacyNlpEngine(models=[{"lang_code": "en", "model_name": model}]))
    analyzer.analyze("Ann Lee, ann@example.org", language="en")
    texts = json.loads(Path(file).read_bytes())
    started = time.process_time()
    found = sum(len(analyzer.analyze(text, language="en")) for text in texts)
    print(json.dumps({"cpu_seconds": time.process_time() - started, "found": found}))


if __name__ == "__main__":
    main(*sys.argv[1:])
