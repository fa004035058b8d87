import type { Story } from "@hubbub/sdk";
import { client } from "../account/session.ts";
import { useGathered } from "../cache/queries.ts";

/** One person's live stories, one highlight's, or a single one. */
export type StorySource = { user_id: string } | { highlight_id: string } | { story_id: string };

async function storiesOf(source: StorySource): Promise<Story[]> {
  if ("story_id" in source) return [await client().call("story.get", source)];
  const items = "user_id" in source ? client().items("story.list", source) : client().items("highlight.get", source);
  const stories = [];
  for await (const story of items) if (story.media) stories.push(story);
  return stories;
}

/** Never an earlier copy, which would not know what has been seen. */
export const useStories = (source: StorySource) =>
  useGathered("story.all", source, () => storiesOf(source), { gcTime: 0 });
