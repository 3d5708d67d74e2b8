-- Unfinished work, as the first release stores it. Every later release must finish it.
INSERT INTO conversations (lane, place, asker, started_at, active_at, joined, silent)
VALUES (:lane, :place, :author, :sent_at, :sent_at, 1, 0);

-- A question that was accepted and not yet answered.
INSERT INTO turns (
    id, lane, platform, channel, thread, message_id, author, direct, mentions_bot, cue, text, files,
    sent_at, todo, attempts, merged_into, erased, outcome, reply, shown, draft, corrected,
    confidence, sources, steps, seconds, model, prompts_hash, model_calls, input_tokens,
    output_tokens, cost, cache_key, gap_state, gap, gap_baseline, waiting, source_lost
) VALUES (
    :turn, :lane, :platform, :channel, :thread, :thread, :author, 0, 1, 'asked',
    'Can I get a refund?', '[]', :sent_at, 'answer', 1, '', 0, '', '', 0, '', 0,
    0, '[]', '[]', 0, '', '', 0, 0, 0, 0, '', '', '', '', 0, 0
);

-- A reply whose first part is out, in a split that no release would choose today.
INSERT INTO outgoing (
    key, lane, place, turn_id, is_card, text, title, buttons, ping_staff, revision, parts,
    message_ids, pending, unsure_since, failures, written_at, due_at
) VALUES (
    'reply:' || :platform, :lane, :place, '', 0, 'One. Two. Three.', 'A title',
    '[{"action": "helpful", "ref": "0123", "label": "Helpful"}]', 0, 0,
    '["One.", "Two.", "Three."]', '["1"]', 1, :sent_at, 0, '2026-01-01 00:00:00.000000', :sent_at
);
