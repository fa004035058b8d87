import type { Message, UserCard } from "../generated/types.ts";

type Cards = ReadonlyMap<string, UserCard>;

/** The people whom messages name, by id. */
export function cardsIn(messages: readonly Message[]): Cards {
  const cards = messages.flatMap(({ sender, reply_to, forwarded_from, system_event }) => [
    ...(reply_to ? [reply_to.sender] : []),
    ...(forwarded_from ? [forwarded_from] : []),
    ...(system_event?.users ?? []),
    sender,
  ]);
  return new Map(cards.map((card) => [card.user_id, card]));
}

/** No entry brings a new name or picture to older messages, nor takes a deleted account's away. */
export function withCards(message: Message, cards: Cards): Message {
  const renewed = (card: UserCard) => cards.get(card.user_id) ?? card;
  const isCurrent = (card: UserCard) => JSON.stringify(renewed(card)) === JSON.stringify(card);
  if ([...cardsIn([message]).values()].every(isCurrent)) return message;
  const { sender, reply_to, forwarded_from, system_event } = message;
  return {
    ...message,
    sender: renewed(sender),
    reply_to: reply_to && { ...reply_to, sender: renewed(reply_to.sender) },
    ...(forwarded_from && { forwarded_from: renewed(forwarded_from) }),
    ...(system_event && { system_event: { ...system_event, users: system_event.users.map(renewed) } }),
  };
}
