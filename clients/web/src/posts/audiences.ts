import { Globe, Heart, Star, UsersRound } from "lucide-preact";

export const AUDIENCES = {
  public: { name: "Everyone", icon: Globe },
  followers: { name: "Followers", icon: UsersRound },
  friends: { name: "Friends", icon: Heart },
  close_friends: { name: "Close friends", icon: Star },
};
export type Audience = keyof typeof AUDIENCES;
export const AUDIENCE_OPTIONS = Object.entries(AUDIENCES).map(([key, { name }]) => [key as Audience, name] as const);
