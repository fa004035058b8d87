import type { Comment } from "@hubbub/sdk";
import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import { client } from "../account/session.ts";
import { useGathered } from "../cache/queries.ts";

const MOST_SEARCHED = 1000;
const NONE: Comment[] = [];
const Path = createContext(NONE);

/** The comment that a notification is about, then the one that it answers, and so on to the top. */
export const useThreadPath = () => useContext(Path);

/** A reply is newer than what it answers, so one pass from the newest meets them all. */
async function pathTo(post_id: string, commentId: string | undefined): Promise<Comment[]> {
  const path: Comment[] = [];
  let [wanted, searched] = [commentId ?? null, 0];
  for await (const comment of client().items("comment.list", { post_id, flat: true, order: "newest", limit: 50 })) {
    if (comment.comment_id === wanted) {
      path.push(comment);
      wanted = comment.parent_comment_id;
    }
    if (!wanted || ++searched === MOST_SEARCHED) break;
  }
  return wanted ? [] : path;
}

export function ShowingComment(props: { postId: string; commentId?: string; children: ComponentChildren }) {
  const { postId, commentId } = props;
  const path = useGathered("comment.path", { postId, commentId }, () => pathTo(postId, commentId), {
    enabled: !!commentId,
  });
  return <Path.Provider value={path.value ?? NONE}>{props.children}</Path.Provider>;
}
