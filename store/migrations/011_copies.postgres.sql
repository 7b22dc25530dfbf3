INSERT INTO copies (task, hash) SELECT task, hash FROM (
    SELECT task, before_image::json ->> 'hash' AS hash FROM changes
    UNION SELECT task, prior_image::json ->> 'hash' FROM changes
    UNION SELECT task, after_image::json ->> 'hash' FROM changes
) AS images WHERE hash IS NOT NULL ON CONFLICT DO NOTHING;
