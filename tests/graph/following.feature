Feature: Following people
  Ann and Bob have public accounts. Cy's is private.

  Scenario: A public account is followed at once
    When Ann follows Bob
    Then the answer is "followed"
    And Bob is told "Ann started following you"
    And Ann follows 1 and Bob has 1 followers

  Scenario: Unfollowing undoes it
    Given Ann follows Bob
    When Ann unfollows Bob
    Then to Ann, Bob is "none"
    And Ann follows 0 and Bob has 0 followers

  Scenario: A private account is asked first
    When Ann follows Cy
    Then the answer is "pending"
    And Cy is told "Ann requested to follow you"
    And Ann follows 0 and Cy has 0 followers

  Scenario: A request is approved
    Given Bob follows Cy
    When Cy approves Bob
    Then to Bob, Cy is "following"
    And Bob is told "Cy approved your follow request"
    And Bob follows 1 and Cy has 1 followers

  Scenario: A request is rejected in silence
    Given Bob follows Cy
    When Cy rejects Bob
    Then Cy has no requests
    And to Bob, Cy is "none"
    And Bob is told nothing

  Scenario: A block ends the follow
    Given Ann follows Bob
    And Bob has posted
    When Ann blocks Bob
    Then Ann follows 0 and Bob has 0 followers
    And the post is not in the feed of Ann
    When Bob follows Ann
    Then the answer is "blocked"

  Scenario: The blocked cannot follow
    Given Ann blocks Bob
    When Bob follows Ann
    Then the answer is "blocked"
    And Ann is told nothing

  Scenario: A follower sees a private account
    Given Cy has posted
    And Ann follows Cy
    And Cy approves Ann
    Then Ann sees the posts and followers of Cy

  Scenario: A stranger sees only its profile
    Given Cy has posted
    Then Ann sees the profile of Cy
    And Ann is refused the posts and followers of Cy

  Scenario: The feed has the posts of those followed
    Given Ann follows Bob
    When Bob has posted
    Then the post is in the feed of Ann for the reason "following"

  Scenario: The feed lacks those of the unfollowed
    Given Ann follows Bob
    And Ann unfollows Bob
    When Bob has posted
    Then the post is not in the feed of Ann

  Scenario: A block beats trending
    Given Ann blocks Bob
    When Bob has posted
    And eleven people like the post
    Then the post is in the feed of Cy for the reason "trending"
    And the post is not in the feed of Ann

  Scenario: Nobody follows themselves
    When Ann follows Ann
    Then the error is "invalid" and says "Cannot follow yourself"

  Scenario: Following twice is following once
    Given Ann follows Bob
    When Ann follows Bob
    Then the answer is "already_following"
    And Ann follows 1 and Bob has 1 followers

  Scenario: Two follows are mutual
    Given Ann follows Bob
    And Bob follows Ann
    Then to Ann, Bob is "mutual"
