INSERT INTO copies (task, hash) SELECT task, hash FROM (
    SELECT task, before_image ->> 'hash' AS hash FROM changes
    UNION SELECT task, prior_image ->> 'hash' FROM changes
    UNION SELECT task, after_image ->> 'hash' FROM changes
) AS images WHERE hash IS NOT NULL ON CONFLICT DO NOTHING;
