"""Lesson 11's test set. A language model wrote and labelled it, and no person has checked it.

Each question has the calls that it needs. An argument has the list of its accepted values, and ""
among them means that it may be left out.
"""

from coursekit.course.scoring import Json


def case(question: str, name: str = "", **accepted: list[object]) -> Json:
    return {"question": question, "expected": [(name, accepted)] if name else []}


def weather(question: str, city: str, country: str, unit: str = "") -> Json:
    units: list[object] = [unit] if unit else ["", "celsius", "fahrenheit"]
    return case(question, "get_current_weather", location=[city, f"{city}, {country}"], unit=units)


QUESTIONS = [
    weather("What is the weather in Oslo?", "Oslo", "Norway"),
    weather("Is it raining in Lima?", "Lima", "Peru"),
    weather("How cold is it in Berlin today?", "Berlin", "Germany"),
    weather("Do I need an umbrella in Tokyo?", "Tokyo", "Japan"),
    weather("Give me the temperature in Nairobi, in Fahrenheit.", "Nairobi", "Kenya", "fahrenheit"),
    weather("I land in Sydney in an hour. Is it sunny there?", "Sydney", "Australia"),
    weather("How windy is Mumbai right now?", "Mumbai", "India"),
    weather("Weather for Beijing in Celsius, please.", "Beijing", "China", "celsius"),
    weather("Is it warm enough for a picnic in Paris?", "Paris", "France"),
    weather("What's it like outside in Madrid?", "Madrid", "Spain"),
    case("Which courses has student 42 finished?", "get_completed", student_id=[42]),
    case("Show the completed courses of student number 7.", "get_completed", student_id=[7]),
    case("I am student 15. What have I done so far?", "get_completed", student_id=[15]),
    case("Has student 58 finished anything yet?", "get_completed", student_id=[58]),
    case("My number is 42. Which courses did I pass?", "get_completed", student_id=[42]),
    case("How far has learner 7 got?", "get_completed", student_id=[7]),
    case("List what 15 has studied.", "get_completed", student_id=[15]),
    case("Did student 42 get through the course on Git?", "get_completed", student_id=[42]),
    case("I need the record of student 58.", "get_completed", student_id=[58]),
    case("Count the courses that student 7 has behind him.", "get_completed", student_id=[7]),
    *(
        case(question.format(title), "get_course_details", course=[title])
        for question, title in [
            ("Give me the details of the course {}.", "Introduction to Git"),
            ("How long is the course {}?", "Describe cloud computing"),
            ('What is "{}" about?', "Describe cloud service types"),
            ("Which level is the course {}?", "Introduction to GitHub"),
            ('Who is the course "{}" meant for?', "Write your first C# code"),
            ("I need the link to the course {}.", "Introduction to Python"),
            ('Can I finish "{}" in an hour?', "Describe Azure storage services"),
            ('Tell me more about "{}".', "Explore AI basics"),
        ]
    ),
    case("What time is it?", "current_time"),
    case("What is today's date?", "current_time"),
    case("Which day of the week is it?", "current_time"),
    case("Is it past noon yet?", "current_time"),
    case("Hello!"),
    case("Thank you, that helped."),
    case("Goodbye, and see you next week."),
    case("What is the capital of Peru?"),
    case("In one sentence, why is the sky blue?"),
    case("How many minutes are in an hour?"),
    case("In one sentence, what is a student loan?"),
    case("Translate 'good morning' into Spanish."),
    case("Is Oslo in Norway or in Sweden?"),
    case("Tell me a short joke."),
    case("What does the word 'course' mean in golf?"),
    case("Who wrote Pride and Prejudice?"),
]
