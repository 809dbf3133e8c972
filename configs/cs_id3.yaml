description: Tan and Schlimmer's CS-ID3, by squared gain over test cost
extends: eg2
criterion: cs_id3
