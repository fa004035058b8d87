"""What operators, moderators and an app's back end do across subjects."""
