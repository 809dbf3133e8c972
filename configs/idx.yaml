description: Norton's IDX, by gain over test cost
extends: eg2
criterion: idx
