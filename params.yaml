# A null takes the value of the chosen preset, at the end of this file.
# docs/parameters.md explains every key.
seed: 1
preset: small              # small | plain | paper | best
systems:                   # each is trained where it needs training, and scored
- unified
- supervised
- unsupervised             # docs/comparing.md and docs/systems.md list the others

data:
  corpus: apidocs          # apidocs | gigaword-lcsts | cnndm | own
  path: data/own           # your files; not read for apidocs
  languages:
  - en
  - zh
  columns: null            # field: column, where your columns have other names
  files: null              # split.field: file, for line-aligned files with other names
  encoding: null           # null: told from the bytes
  holdout: 0.05            # share of the training data that stands in for a missing split

translation:               # makes a monolingual corpus parallel
  fields: null             # none | texts | summaries | both; null: as the corpus needs
  model: null              # own | a name on huggingface.co | a folder; null: as the corpus needs
  steps: null              # training steps of the own translator
  beam: 1
  batch_size: 32

tokens:
  segmenter: null          # jieba | rjieba (its Rust port)
  vocabulary: null         # the most words for each language
  min_count: null
  subwords: null           # spell out the words that the vocabulary has no room for
  max_text: null
  max_summary: null
  shorten: cut             # cut | textrank | ilp: how a text is brought to max_text

model:
  scalenorm: true          # false: LayerNorm
  mappers: true            # false: the two spaces are constrained directly
  share: true              # false: an encoder and a decoder for each language
  restrict: null           # write the target language's words only
  pointer: null            # copy or translate the text's words
  coverage: false          # keep the pointer from pointing at a word again
  encoder: null            # none | a pretrained one's name on huggingface.co | its folder
  fine_tune: false         # train that encoder too
  layers: null
  width: null
  feed_forward: null
  heads: null
  discriminator: null      # its hidden size
  init: null               # a model folder to go on from, in place of the warm-up

training:
  batch_size: null         # records of each language in a step, over all processes
  accumulate: 1            # pieces that each process cuts its share into, to save memory
  optimizer: null          # adam | muon
  learning_rate: null
  ramp: null               # steps over which the learning rate rises
  decay: null              # linear | inverse-sqrt
  dropout: null
  label_smoothing: null
  hide_names: null         # share of names shown as unknown words, to teach copying
  lambda_coverage: 1       # with model.coverage
  fine_tune_rate: 0.01     # with model.fine_tune: that encoder's share of the learning rate
  validations: null        # in each phase

warmup:
  enabled: true
  steps: null

supervised:
  lambda_summ: 0.5
  lambda_rec: 5
  lambda_lexicon: null     # word-by-word translations of the monolingual records
  alignment: null          # none | ibm1 | ibm2 | hmm: gives the lexicon
  steps: null

unsupervised:
  lambda_gen: 1
  lambda_cyc: 5
  lambda_back: 2
  lambda_lexicon: 1
  dis_iters: 5
  dis_rate: null           # the discriminators' share of the learning rate
  lexicon: null            # induce a lexicon from monolingual text
  steps: null

reinforced:                # self-critical training, after the supervised one
  rewards:                 # rouge | rougesal | entail; several take turns
  - rouge
  samples: 4               # summaries drawn for each text
  gamma: 0.9               # the reward's share of the mixed loss
  rate: 0.1                # its share of the learning rate
  steps: null

multitask:                 # supervised training, with auxiliary tasks
  sharing: hard            # hard | soft
  share: 0.25              # each task's records, as a share of the batch
  lambda_tasks: 0.3
  lambda_close: 0.01       # holds softly shared layers together

auxiliary:                 # a file or a folder each
  questions: data/questions     # for multitask and rougesal
  entailment: data/entailment   # for multitask and entail
  dictionary: data/dictionary   # seeds the unsupervised lexicon

extraction:                # lead, textrank and ilp
  sentences: null          # null: as many as the training summaries have
  words: null              # null: no limit but that of the sentences

decoding:
  beam: 4
  length_penalty: 1.0
  no_repeat: null          # no doubled word, and no run of this many twice; 0: off
  repeat_penalty: null     # taken from the log-probability of each of the last eight words
  name_bonus: null         # added to the log-probability of a name that the model does not know
  copy_bonus: null         # added to the log-odds of taking a word from the text
  batch_size: 32

evaluation:
  protocol: default        # default | ncls | duc

presets:
  small:
    translation: {steps: 1000}
    tokens: {segmenter: rjieba, vocabulary: 8000, min_count: 3, subwords: false, max_text: 128, max_summary: 100}
    model: {restrict: true, pointer: true, encoder: none, layers: 2, width: 256, feed_forward: 512, heads: 4, discriminator: 256}
    training:
      batch_size: 32
      optimizer: muon
      learning_rate: 0.003
      ramp: 100
      decay: linear
      dropout: 0.2
      label_smoothing: 0.1
      hide_names: 0.2
      validations: 5
    warmup: {steps: 450}
    supervised: {lambda_lexicon: 0.5, alignment: hmm, steps: 650}
    unsupervised: {dis_rate: 0.02, lexicon: true, steps: 450}
    reinforced: {steps: 80}
    decoding: {no_repeat: 3, repeat_penalty: 1, name_bonus: 4, copy_bonus: 0}
  plain:                   # the paper's method alone, at the size of small
    translation: {steps: 1000}
    tokens: {segmenter: rjieba, vocabulary: 8000, min_count: 3, subwords: false, max_text: 128, max_summary: 100}
    model: {restrict: false, pointer: false, encoder: none, layers: 2, width: 256, feed_forward: 512, heads: 4, discriminator: 256}
    training:
      batch_size: 32
      optimizer: muon
      learning_rate: 0.003
      ramp: 100
      decay: linear
      dropout: 0.2
      label_smoothing: 0
      hide_names: 0
      validations: 5
    warmup: {steps: 450}
    supervised: {lambda_lexicon: 0, alignment: none, steps: 650}
    unsupervised: {dis_rate: 0.02, lexicon: false, steps: 450}
    reinforced: {steps: 80}
    decoding: {no_repeat: 0, repeat_penalty: 0, name_bonus: 0, copy_bonus: 0}
  paper:
    translation: {steps: 100000}
    tokens: {segmenter: jieba, vocabulary: {en: 50000, zh: 80000}, min_count: 1, subwords: false, max_text: 400, max_summary: 120}
    model: {restrict: false, pointer: false, encoder: none, layers: 6, width: 512, feed_forward: 1024, heads: 8, discriminator: 2048}
    training:
      batch_size: 128
      optimizer: adam
      learning_rate: 0.0003
      ramp: 2000
      decay: inverse-sqrt
      dropout: 0.2
      label_smoothing: 0
      hide_names: 0
      validations: 40
    warmup: {steps: 60000}
    supervised: {lambda_lexicon: 0, alignment: none, steps: 200000}
    unsupervised: {dis_rate: 1, lexicon: false, steps: 200000}
    reinforced: {steps: 20000}
    decoding: {no_repeat: 0, repeat_penalty: 0, name_bonus: 0, copy_bonus: 0}
  best:
    translation: {steps: 2000}
    tokens: {segmenter: rjieba, vocabulary: 24000, min_count: 3, subwords: true, max_text: 128, max_summary: 100}
    model:
      restrict: true
      pointer: true
      encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
      layers: 2
      width: 256
      feed_forward: 512
      heads: 4
      discriminator: 256
    training:
      batch_size: 32
      optimizer: muon
      learning_rate: 0.003
      ramp: 100
      decay: linear
      dropout: 0.2
      label_smoothing: 0.1
      hide_names: 0.2
      validations: 5
    warmup: {steps: 700}
    supervised: {lambda_lexicon: 0, alignment: hmm, steps: 1000}
    unsupervised: {dis_rate: 0.02, lexicon: true, steps: 700}
    reinforced: {steps: 150}
    decoding: {no_repeat: 3, repeat_penalty: 3, name_bonus: 4, copy_bonus: 2}
