"""What the lessons use besides their subject: pictures of replies, widgets and exercises."""

from coursekit.course.display import show, table
