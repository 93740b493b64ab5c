# Each stage depends on its share of params.yaml (data/settings), its inputs, and the code that it
# imports. tests/test_layout.py checks the lists of code.
stages:
  configure:
    cmd: python -m stages.configure
    deps:
    - params.yaml
    - stages/__init__.py
    - stages/configure.py
    - xsum/__init__.py
    - xsum/config.py
    - xsum/errors.py
    - xsum/files.py
    - xsum/records.py
    outs:
    - data/settings

  # `persist` keeps the earlier output until the new one is whole.
  download:
    cmd: python -m stages.download
    deps:
    - data/settings/download.json
    - ${data.path}
    - stages/__init__.py
    - stages/download.py
    - xsum/__init__.py
    - xsum/config.py
    - xsum/corpus/__init__.py
    - xsum/corpus/apidocs.py
    - xsum/corpus/download.py
    - xsum/corpus/entry.py
    - xsum/corpus/own.py
    - xsum/corpus/paper.py
    - xsum/corpus/releases.py
    - xsum/corpus/sources.py
    - xsum/errors.py
    - xsum/files.py
    - xsum/languages.py
    - xsum/reading
    - xsum/records.py
    outs:
    - data/raw: {persist: true}

  prepare:
    cmd: python -m stages.prepare
    deps:
    - data/settings/prepare.json
    - data/raw
    - ${data.path}
    - stages/__init__.py
    - stages/prepare.py
    - xsum/__init__.py
    - xsum/config.py
    - xsum/corpus/__init__.py
    - xsum/corpus/apidocs.py
    - xsum/corpus/census.py
    - xsum/corpus/cleaning.py
    - xsum/corpus/download.py
    - xsum/corpus/entry.py
    - xsum/corpus/own.py
    - xsum/corpus/paper.py
    - xsum/corpus/prepare.py
    - xsum/corpus/releases.py
    - xsum/corpus/sources.py
    - xsum/errors.py
    - xsum/files.py
    - xsum/languages.py
    - xsum/reading
    - xsum/records.py
    outs:
    - data/corpus: {persist: true}
    - reports/findings.jsonl: {persist: true}
    - reports/corpus.json: {persist: true, cache: false}

  verify:
    cmd: python -m stages.verify
    deps:
    - data/settings/verify.json
    - reports/corpus.json
    - stages/__init__.py
    - stages/verify.py
    - xsum/__init__.py
    - xsum/config.py
    - xsum/corpus/__init__.py
    - xsum/corpus/needs.py
    - xsum/errors.py
    - xsum/files.py
    - xsum/languages.py
    - xsum/metrics/__init__.py
    - xsum/metrics/meteor.py
    - xsum/metrics/rouge.py
    - xsum/parallel.py
    - xsum/records.py
    - xsum/text.py
    outs:
    - data/verified

  # Before any training, so that missing data stops the run early.
  auxiliary:
    foreach: ${systems}
    do:
      cmd: python -m stages.auxiliary ${item}
      deps:
      - data/settings/auxiliary-${item}.json
      - ${auxiliary.questions}
      - ${auxiliary.entailment}
      - ${auxiliary.dictionary}
      - stages/__init__.py
      - stages/auxiliary.py
      - xsum/__init__.py
      - xsum/auxiliary
      - xsum/config.py
      - xsum/errors.py
      - xsum/extraction
      - xsum/files.py
      - xsum/languages.py
      - xsum/parallel.py
      - xsum/reading
      - xsum/records.py
      - xsum/text.py
      - xsum/tokens/__init__.py
      - xsum/tokens/build.py
      - xsum/tokens/store.py
      - xsum/tokens/subwords.py
      - xsum/tokens/vocab.py
      - xsum/training/__init__.py
      - xsum/training/rewards.py
      outs:
      - data/auxiliary/${item}

  translator:
    cmd: python -m stages.translator
    deps:
    - data/settings/translator.json
    - data/verified
    - data/corpus/train.jsonl
    - data/corpus/valid.jsonl
    - stages/__init__.py
    - stages/phase.py
    - stages/translator.py
    - xsum/__init__.py
    - xsum/config.py
    - xsum/errors.py
    - xsum/extraction
    - xsum/files.py
    - xsum/languages.py
    - xsum/lexicon/__init__.py
    - xsum/lexicon/align.py
    - xsum/lexicon/meanings.py
    - xsum/lexicon/table.py
    - xsum/model/__init__.py
    - xsum/model/decoding.py
    - xsum/model/device.py
    - xsum/model/encoder.py
    - xsum/model/folder.py
    - xsum/model/kernels.py
    - xsum/model/layers.py
    - xsum/model/network.py
    - xsum/model/packing.py
    - xsum/model/pointer.py
    - xsum/model/prediction.py
    - xsum/model/quantized.py
    - xsum/model/reader.py
    - xsum/model/search.py
    - xsum/parallel.py
    - xsum/records.py
    - xsum/text.py
    - xsum/tokens
    - xsum/training/__init__.py
    - xsum/training/batches.py
    - xsum/training/gloss.py
    - xsum/training/loop.py
    - xsum/training/objectives.py
    - xsum/training/optimizer.py
    - xsum/training/processes.py
    - xsum/training/recipe.py
    - xsum/training/resume.py
    - xsum/training/rewards.py
    - xsum/training/stepper.py
    - xsum/training/systems.py
    - xsum/training/validation.py
    outs:
    - models/translator

  extract:
    cmd: python -m stages.extract
    deps:
    - data/settings/extract.json
    - models/translator
    - data/corpus
    - stages/__init__.py
    - stages/extract.py
    - xsum/__init__.py
    - xsum/config.py
    - xsum/errors.py
    - xsum/extraction
    - xsum/files.py
    - xsum/languages.py
    - xsum/lexicon/__init__.py
    - xsum/lexicon/meanings.py
    - xsum/lexicon/table.py
    - xsum/model/__init__.py
    - xsum/model/decoding.py
    - xsum/model/device.py
    - xsum/model/encoder.py
    - xsum/model/folder.py
    - xsum/model/kernels.py
    - xsum/model/layers.py
    - xsum/model/network.py
    - xsum/model/packing.py
    - xsum/model/pointer.py
    - xsum/model/prediction.py
    - xsum/model/quantized.py
    - xsum/model/reader.py
    - xsum/model/search.py
    - xsum/parallel.py
    - xsum/records.py
    - xsum/summarize.py
    - xsum/tasks.py
    - xsum/text.py
    - xsum/tokens/__init__.py
    - xsum/tokens/store.py
    - xsum/tokens/stored.py
    - xsum/tokens/subwords.py
    - xsum/tokens/vocab.py
    - xsum/translation/__init__.py
    - xsum/translation/pretrained.py
    - xsum/translation/records.py
    - xsum/translation/translators.py
    outs:
    - data/extracts

  translate:
    cmd: python -m stages.translate
    deps:
    - data/settings/translate.json
    - models/translator
    - data/corpus/train.jsonl
    - data/corpus/valid.jsonl
    - stages/__init__.py
    - stages/translate.py
    - xsum/__init__.py
    - xsum/config.py
    - xsum/errors.py
    - xsum/extraction
    - xsum/files.py
    - xsum/languages.py
    - xsum/lexicon/__init__.py
    - xsum/lexicon/meanings.py
    - xsum/lexicon/table.py
    - xsum/model/__init__.py
    - xsum/model/decoding.py
    - xsum/model/device.py
    - xsum/model/encoder.py
    - xsum/model/folder.py
    - xsum/model/kernels.py
    - xsum/model/layers.py
    - xsum/model/network.py
    - xsum/model/packing.py
    - xsum/model/pointer.py
    - xsum/model/prediction.py
    - xsum/model/quantized.py
    - xsum/model/reader.py
    - xsum/model/search.py
    - xsum/parallel.py
    - xsum/records.py
    - xsum/summarize.py
    - xsum/text.py
    - xsum/tokens/__init__.py
    - xsum/tokens/store.py
    - xsum/tokens/stored.py
    - xsum/tokens/subwords.py
    - xsum/tokens/vocab.py
    - xsum/translation/__init__.py
    - xsum/translation/pretrained.py
    - xsum/translation/records.py
    - xsum/translation/translators.py
    outs:
    - data/translated

  tokenize:
    cmd: python -m stages.tokenize
    deps:
    - data/settings/tokenize.json
    - data/translated
    - data/corpus/train.jsonl
    - data/corpus/valid.jsonl
    - stages/__init__.py
    - stages/tokenize.py
    - xsum/__init__.py
    - xsum/config.py
    - xsum/errors.py
    - xsum/extraction
    - xsum/files.py
    - xsum/languages.py
    - xsum/parallel.py
    - xsum/records.py
    - xsum/text.py
    - xsum/tokens/__init__.py
    - xsum/tokens/build.py
    - xsum/tokens/store.py
    - xsum/tokens/subwords.py
    - xsum/tokens/vocab.py
    outs:
    - data/tokens

  encode:
    cmd: python -m stages.encode
    deps:
    - data/settings/encode.json
    - data/tokens
    - stages/__init__.py
    - stages/encode.py
    - xsum/__init__.py
    - xsum/config.py
    - xsum/errors.py
    - xsum/files.py
    - xsum/languages.py
    - xsum/model/__init__.py
    - xsum/model/device.py
    - xsum/model/encoder.py
    - xsum/model/packing.py
    - xsum/model/quantized.py
    - xsum/model/storing.py
    - xsum/parallel.py
    - xsum/records.py
    - xsum/text.py
    - xsum/tokens/__init__.py
    - xsum/tokens/store.py
    - xsum/tokens/stored.py
    - xsum/tokens/subwords.py
    - xsum/tokens/vocab.py
    outs:
    - data/encoded

  warmup:
    cmd: python -m stages.warmup
    deps:
    - data/settings/warmup.json
    - data/encoded
    - data/tokens
    - stages/__init__.py
    - stages/phase.py
    - stages/warmup.py
    - xsum/__init__.py
    - xsum/config.py
    - xsum/errors.py
    - xsum/files.py
    - xsum/languages.py
    - xsum/lexicon/__init__.py
    - xsum/lexicon/meanings.py
    - xsum/lexicon/table.py
    - xsum/model/__init__.py
    - xsum/model/decoding.py
    - xsum/model/device.py
    - xsum/model/encoder.py
    - xsum/model/folder.py
    - xsum/model/kernels.py
    - xsum/model/layers.py
    - xsum/model/network.py
    - xsum/model/packing.py
    - xsum/model/pointer.py
    - xsum/model/prediction.py
    - xsum/model/quantized.py
    - xsum/model/reader.py
    - xsum/model/search.py
    - xsum/parallel.py
    - xsum/records.py
    - xsum/text.py
    - xsum/tokens/__init__.py
    - xsum/tokens/store.py
    - xsum/tokens/stored.py
    - xsum/tokens/subwords.py
    - xsum/tokens/vocab.py
    - xsum/training/__init__.py
    - xsum/training/batches.py
    - xsum/training/gloss.py
    - xsum/training/loop.py
    - xsum/training/objectives.py
    - xsum/training/optimizer.py
    - xsum/training/processes.py
    - xsum/training/recipe.py
    - xsum/training/resume.py
    - xsum/training/rewards.py
    - xsum/training/stepper.py
    - xsum/training/systems.py
    - xsum/training/validation.py
    outs:
    - models/warmup
    plots:
    - reports/curves/warmup.json: {cache: false, x: step, y: valid_overlap}

  lexicon:
    foreach: ${systems}
    do:
      cmd: python -m stages.lexicon ${item}
      deps:
      - data/settings/lexicon-${item}.json
      - data/auxiliary/${item}
      - data/encoded
      - data/tokens
      - stages/__init__.py
      - stages/lexicon.py
      - xsum/__init__.py
      - xsum/config.py
      - xsum/errors.py
      - xsum/files.py
      - xsum/languages.py
      - xsum/lexicon
      - xsum/parallel.py
      - xsum/records.py
      - xsum/text.py
      - xsum/tokens/__init__.py
      - xsum/tokens/store.py
      - xsum/tokens/stored.py
      - xsum/tokens/subwords.py
      - xsum/tokens/vocab.py
      outs:
      - data/lexicons/${item}

  train:
    foreach: ${systems}
    do:
      cmd: python -m stages.train ${item}
      deps:
      - data/settings/train-${item}.json
      - data/encoded
      - data/tokens
      - data/lexicons/${item}
      - data/auxiliary/${item}
      - models/warmup
      - stages/__init__.py
      - stages/phase.py
      - stages/train.py
      - xsum/__init__.py
      - xsum/config.py
      - xsum/errors.py
      - xsum/files.py
      - xsum/languages.py
      - xsum/lexicon/__init__.py
      - xsum/lexicon/meanings.py
      - xsum/lexicon/table.py
      - xsum/model/__init__.py
      - xsum/model/decoding.py
      - xsum/model/device.py
      - xsum/model/encoder.py
      - xsum/model/folder.py
      - xsum/model/kernels.py
      - xsum/model/layers.py
      - xsum/model/network.py
      - xsum/model/packing.py
      - xsum/model/pointer.py
      - xsum/model/prediction.py
      - xsum/model/quantized.py
      - xsum/model/reader.py
      - xsum/model/search.py
      - xsum/parallel.py
      - xsum/records.py
      - xsum/text.py
      - xsum/tokens/__init__.py
      - xsum/tokens/store.py
      - xsum/tokens/stored.py
      - xsum/tokens/subwords.py
      - xsum/tokens/vocab.py
      - xsum/training
      outs:
      - models/${item}
      plots:
      - reports/curves/${item}.json: {cache: false, x: step, y: valid_overlap}

  summarize:
    foreach: ${systems}
    do:
      cmd: python -m stages.summarize ${item}
      deps:
      - data/settings/summarize-${item}.json
      - models/${item}
      - models/translator
      - data/corpus
      - stages/__init__.py
      - stages/summarize.py
      - xsum/__init__.py
      - xsum/config.py
      - xsum/errors.py
      - xsum/extraction
      - xsum/files.py
      - xsum/languages.py
      - xsum/lexicon/__init__.py
      - xsum/lexicon/meanings.py
      - xsum/lexicon/table.py
      - xsum/model/__init__.py
      - xsum/model/decoding.py
      - xsum/model/device.py
      - xsum/model/encoder.py
      - xsum/model/folder.py
      - xsum/model/kernels.py
      - xsum/model/layers.py
      - xsum/model/network.py
      - xsum/model/packing.py
      - xsum/model/pointer.py
      - xsum/model/prediction.py
      - xsum/model/quantized.py
      - xsum/model/reader.py
      - xsum/model/search.py
      - xsum/model/states.py
      - xsum/parallel.py
      - xsum/records.py
      - xsum/summarize.py
      - xsum/tasks.py
      - xsum/text.py
      - xsum/tokens/__init__.py
      - xsum/tokens/store.py
      - xsum/tokens/stored.py
      - xsum/tokens/subwords.py
      - xsum/tokens/vocab.py
      - xsum/translation
      outs:
      - data/outputs/${item}

  evaluate:
    cmd: python -m stages.evaluate
    deps:
    - data/settings/evaluate.json
    - data/outputs
    - data/extracts
    - data/corpus
    - stages/__init__.py
    - stages/evaluate.py
    - xsum/__init__.py
    - xsum/config.py
    - xsum/errors.py
    - xsum/files.py
    - xsum/languages.py
    - xsum/metrics/__init__.py
    - xsum/metrics/evaluation.py
    - xsum/metrics/faithfulness.py
    - xsum/metrics/meteor.py
    - xsum/metrics/rouge.py
    - xsum/metrics/table.py
    - xsum/parallel.py
    - xsum/records.py
    - xsum/tasks.py
    - xsum/text.py
    outs:
    - reports/summaries
    metrics:
    - reports/metrics.json: {cache: false}

  figure:
    cmd: python -m stages.figure
    deps:
    - data/settings/figure.json
    - data/outputs
    - stages/__init__.py
    - stages/figure.py
    - xsum/__init__.py
    - xsum/config.py
    - xsum/errors.py
    - xsum/files.py
    - xsum/records.py
    - xsum/report/__init__.py
    - xsum/report/alignment.py
    metrics:
    - reports/alignment.json: {cache: false}
    plots:
    - reports/alignment.png: {cache: false}

  report:
    cmd: python -m stages.report
    deps:
    - data/settings/report.json
    - data/auxiliary
    - data/corpus
    - models/translator
    - reports/alignment.png
    - reports/curves
    - reports/metrics.json
    - reports/summaries
    - xsum/report/page.html
    - stages/__init__.py
    - stages/report.py
    - xsum/__init__.py
    - xsum/config.py
    - xsum/errors.py
    - xsum/files.py
    - xsum/languages.py
    - xsum/metrics/__init__.py
    - xsum/metrics/rouge.py
    - xsum/metrics/significance.py
    - xsum/metrics/table.py
    - xsum/parallel.py
    - xsum/records.py
    - xsum/report/__init__.py
    - xsum/report/comparison.py
    - xsum/report/curves.py
    - xsum/report/page.py
    - xsum/report/results.py
    - xsum/report/tables.py
    - xsum/tasks.py
    - xsum/text.py
    outs:
    - reports/index.html
    - reports/tables.md
    - reports/tables.tex

plots:
- reports/curves:
    x: step
    y: [train_loss, valid_loss]
