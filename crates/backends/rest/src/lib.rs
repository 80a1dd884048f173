//! Internal to tdforge: generators that need no target.
